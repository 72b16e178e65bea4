/* One function for each output format. */
#pragma once

#include "report/terminal.h"

void report_text(const struct report *report, struct text *out);
void report_json(const struct report *report, struct text *out);

/* The verdict tables of the text report. */
void terminal_libraries(const struct terminal *terminal, const struct report *report);
