#include "stackready/report.h"

const char *const format_names[FORMAT_COUNT] = {
    "text", "json", "sarif", "junit", "markdown", "html",
};
