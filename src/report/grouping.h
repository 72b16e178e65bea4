/* How every format presents findings: one group for one cause, and the totals. */
#pragma once

#include "stackready/report.h"

/* Findings with the same rule, severity, fix and build line. */
struct finding_group {
    VECTOR(const struct finding *) findings; /* the worst first */
    size_t position;
};

typedef VECTOR(struct finding_group) group_list;

/* Findings that are beside the point are shown only with --verbose. */
bool report_shows(const struct report *report, const struct finding *finding);
/* Of those that are shown, the gravest first. */
group_list findings_group(struct arena *arena, const struct report *report);
/* As "also in liba.so, libb.so, libc.so and 44 more, on x86, x86_64"; or NULL. */
const char *group_others(struct arena *arena, const struct finding_group *group);

/* The finding's details, after its build line if they do not name that. */
string_list finding_evidence(struct arena *arena, const struct finding *finding);
/* Its message, evidence and fix, a line each. */
const char *finding_prose(struct arena *arena, const struct finding *finding);

/* "passed", "failed" or "incomplete", as the exit status has it. */
const char *report_outcome(const struct report *report);
/* As "2 errors, 1 warning". */
const char *report_totals(struct arena *arena, const struct report *report);
