/* Building JSON with jansson. Failed allocations end the process, so no call needs a check. */
#pragma once

#include <jansson.h>

#include "stackready/report.h"

/* An object that holds "schema". */
json_t *json_document(void);
/* Appends the document, indented, and releases it. */
void json_finish(json_t *document, struct text *out);

/* A string with invalid UTF-8 escaped, or null for NULL. */
json_t *json_text(const char *string);
json_t *json_texts(const string_list *strings);
/* A share rounded to four places, or null if it is negative. */
json_t *json_share(double share);
json_t *json_count(uint64_t count);
/* The names of the values in `set`. */
json_t *json_names(const char *const *names, size_t count, term_set set);
json_t *json_verdicts(const enum verdict verdicts[METHOD_COUNT]);
json_t *json_location(struct location location);

/* The sections that depend on the command. Each adds its own keys to the document. */
void json_add_configs(const struct report *report, json_t *document);
void json_add_diagnosis(const struct report *report, json_t *document);
void json_add_probe(const struct report *report, json_t *document);
