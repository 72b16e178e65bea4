/* What every format needs to present results: one group for one cause, and the closing advice. */
#pragma once

#include "stackready/report.h"

/* Findings with the same rule, severity, fix and build line. */
struct finding_group {
    VECTOR(const struct finding *) findings; /* the worst first */
    size_t position;
};

typedef VECTOR(struct finding_group) group_list;

/* The gravest first. Findings that are beside the point are left out unless `verbose`. */
group_list findings_group(struct arena *arena, const struct report *report, bool verbose);
/* As "also in 47 more: libfoo.so, libbar.so, ... (x86_64)", or NULL for a group of one. */
const char *group_others(struct arena *arena, const struct finding_group *group);

/* The finding's details, after its build line if they do not name that. */
string_list finding_evidence(struct arena *arena, const struct finding *finding);
/* Its message, evidence and fix, a line each. */
const char *finding_prose(struct arena *arena, const struct finding *finding);

/* The libraries that a verdict table shows: under a baseline, only those with findings left. */
library_list report_libraries(struct arena *arena, const struct report *report);
/* The same, for libraries_of. */
struct map report_libraries_by_package(struct arena *arena, const struct report *report);
/* The methods that a verdict table shows: fp, dwarf, and whichever others matter. */
term_set report_methods(const struct report *report);
/* As "app.apk: 7 libraries, minSdk 26, profileable". `package` is NULL for the loose files. */
const char *package_headline(struct arena *arena, const struct audit *audit,
                             const struct package *package);
/* A few words for the symbols column. */
const char *library_symbols(const struct library *library);
/* "passed", "failed" or "incomplete", as the exit status has it. */
const char *report_outcome(const struct report *report);
/* As "2 errors, 1 warning". */
const char *report_totals(struct arena *arena, const struct report *report);

/* How to record the libraries of some ABIs. */
struct advice {
    const char *lead_in;
    const char *command;
};

typedef VECTOR(struct advice) advice_list;

advice_list report_advice(struct arena *arena, const struct report *report);

/* ABIs as reports list them: the one that phones run comes first. */
extern const enum abi report_abi_order[ABI_COUNT - 1];
/* Whether the report is about the audit, and not about a recording that the audit served. */
bool report_lists_libraries(const struct report *report);
