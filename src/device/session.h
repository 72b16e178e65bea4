/* What the steps of one probe share, and those steps. */
#pragma once

#include "device/perf_file.h"

struct session {
    struct arena *arena;
    const struct probe_options *options;
    struct probe_result *result;
    struct link link;
    VECTOR(const struct machine *) machines; /* those that run, the kernel's own first */
    struct wire_hello hello;                 /* of the first */
    enum abi module_abi;                     /* that the flags of --module are for, or ABI_ANY */
};

/* Pushes the samplers, and fills `machines` and the result's device facts. */
bool survey_device(struct session *session, struct error *error);

/* One for each kind of target. */
bool probe_built_in(struct session *session, struct error *error);
bool probe_flags(struct session *session, struct error *error);
bool probe_running(struct session *session, struct error *error);

/* Builds the workload with the user's compiler, and gives its path; or NULL. */
const char *compile_workload(struct session *session, struct error *error);
/* Checks that the app can be sampled and is running, and makes the link run as it. */
bool app_enter(struct session *session, uint32_t *pid, struct error *error);

uint32_t session_period_us(const struct session *session);
const char *session_number(const struct session *session, uint64_t number);
/* The words as a shell would want them typed. */
const char *session_command_line(const struct session *session, const string_list *words);
/* False, with an error, once the user has interrupted. */
bool session_goes_on(const struct session *session, struct error *error);
/* Runs the profile rules on facts of the probe's. */
void session_judge(const struct session *session, const struct facts *facts);
