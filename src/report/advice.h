/* The command that closes a report. */
#pragma once

#include "stackready/report.h"

/* How to record the libraries of some ABIs. */
struct advice {
    const char *lead_in;
    const char *command;
};

typedef VECTOR(struct advice) advice_list;

advice_list report_advice(struct arena *arena, const struct report *report);
