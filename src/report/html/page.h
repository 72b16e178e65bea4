/* Building the HTML report. Markup comes only from format strings; every argument stays text. */
#pragma once

#include "report/grouping.h"
#include "report/libraries.h"
#include "report/words.h"

struct page {
    struct arena *arena;
    const struct report *report;
    struct text *out;
    struct text *contents; /* a link to each section so far */
};

/* Takes only %s, which is escaped for content and quoted attributes, %zu, %.3f and %%. */
void page_print(const struct page *page, const char *markup, ...) PRINTF_LIKE(2, 3);
/* Lines to be pasted. */
void page_code(const struct page *page, const char *code);
/* The caller ends it with </section>. */
void page_section(const struct page *page, const char *id, const char *title);

/* The style sheet gives each a colour and a sign. */
enum tone {
    TONE_QUIET,
    TONE_GOOD,
    TONE_WARNING,
    TONE_UNKNOWN,
    TONE_BAD,
    TONE_COUNT,
};

extern const char *const tone_names[TONE_COUNT];

void page_badge(const struct page *page, enum tone tone, const char *label);
void page_verdict(const struct page *page, enum verdict verdict);

/* Opens a table and its body. A heading that starts with '>' is of a column of numbers. */
void page_table(const struct page *page, const char *style, const char *const *headings,
                size_t count, term_set methods);
void page_table_end(const struct page *page);
/* On a narrow screen a cell follows its heading, which is given as for page_table. */
void page_cell(const struct page *page, const char *heading, const char *text);
/* `verdicts` is NULL for a library with no code worth sampling. */
void page_verdict_cells(const struct page *page, const enum verdict *verdicts, term_set methods);

/* Cuts a name that is too long to read, as C++ templates make them. */
const char *page_name(const struct page *page, const char *name);
