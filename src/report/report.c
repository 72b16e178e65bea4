#include "report/formats.h"

const char *const format_names[FORMAT_COUNT] = {
    "text", "json", "sarif", "junit", "markdown", "html",
};

void report_render(const struct report *report, enum format format, struct text *out)
{
    (format == FORMAT_TEXT ? report_text : report_json)(report, out);
}
