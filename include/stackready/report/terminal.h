/* Building the text report: styles, tables and wrapped lines. All input text is made printable. */
#pragma once

#include "stackready/report.h"

#define TERMINAL_WIDTH 100

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

struct terminal {
    struct arena *arena;
    struct text *out;
    bool colour;
    bool markdown; /* the same sections serve the Markdown report */
};

enum style style_of_verdict(enum verdict verdict);
enum style style_of_severity(enum severity severity);

/* Line ends are escaped like any control character, so end a line with terminal_newline. */
void terminal_print(const struct terminal *terminal, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
void terminal_newline(const struct terminal *terminal);
/* Ends the line if one is open, and leaves one empty line unless nothing is written yet. */
void terminal_paragraph(const struct terminal *terminal);
/* Continues the line with `prose`, breaking between words into lines indented by `indent`. */
void terminal_wrap(const struct terminal *terminal, size_t indent, const char *prose);

const char *terminal_count(const struct terminal *terminal, uint64_t count);
/* "-" for a negative share. */
const char *terminal_percent(const struct terminal *terminal, double share);

struct cell {
    const char *text;
    enum style style;
    bool right_aligned;
};

/* Cells are added row by row. A NULL text is an empty cell. */
struct table {
    size_t columns;
    VECTOR(struct cell) cells;
};

void table_add(const struct terminal *terminal, struct table *table, struct cell cell);
/* Indented by two spaces. */
void table_print(const struct terminal *terminal, const struct table *table);

/* The sections that depend on the command, printed before the findings. */
void terminal_configs(const struct terminal *terminal, const struct report *report);
void terminal_diagnosis(const struct terminal *terminal, const struct report *report);
void terminal_probe(const struct terminal *terminal, const struct report *report);
