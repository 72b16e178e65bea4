/* The parts of the HTML report. A section writes nothing if it has nothing to show. */
#pragma once

#include "report/html/page.h"
#include "stackready/stacks.h"

void html_probe(const struct page *page);
void html_diagnosis(const struct page *page);
void html_libraries(const struct page *page);
void html_configs(const struct page *page);
void html_findings(const struct page *page);
void html_offenders(const struct page *page);

void html_code_map(const struct page *page, const struct library *library);
void html_code_map_legend(const struct page *page);
/* The hatching that maps and legends refer to; a page needs it once. */
void html_code_map_patterns(const struct page *page);
void html_flame_graph(const struct page *page);

/* The shown finding that words a cause, or NULL. */
const struct finding *finding_of_cause(const struct report *report, const struct cause *cause);
/* The id of its element. */
const char *finding_anchor(const struct page *page, const struct finding *finding);

/* Tells apart the functions of one library; in a static archive, addresses alone do not. */
struct function_key {
    uint64_t address;
    uint64_t size;
    uint64_t name_hash;
};

struct function_key function_key_of(const struct listed_function *function);
