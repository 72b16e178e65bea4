/* Keeping text from inputs as text in each markup language. */
#pragma once

#include "stackready/base.h"

/* For XML and HTML content and attributes. Line ends stay. */
void append_xml(struct text *out, const char *string);
/* For Markdown prose and table cells. It may begin a line, and cannot end one. */
void append_markdown(struct text *out, const char *string);
/* A fenced block that no line of `code` can close. */
void append_markdown_code(struct text *out, const char *code);
