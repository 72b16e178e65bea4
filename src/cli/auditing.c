/* The start and the end that `check`, `diagnose` and `probe` share. */
#include "cli/cli.h"

bool cli_audit_options(const struct invocation *invocation, const string_list *inputs,
                       struct audit_options *options)
{
    struct error error;
    *options = (struct audit_options){
        .inputs = *inputs,
        .symbol_paths = invocation->values[OPTION_SYMBOLS],
        .rules = rules_load(invocation->arena, &invocation->values[OPTION_RULES], &error),
        .methods = invocation->methods,
        .abis = invocation->abis,
        .variant = cli_value(invocation, OPTION_VARIANT),
        .min_sdk = invocation->min_sdk,
        .keep_functions =
            invocation->format == FORMAT_HTML ||
            (invocation->format == FORMAT_JSON && cli_value(invocation, OPTION_VERBOSE)),
    };
    if (!options->rules)
        cli_say("%s", error.message);
    return options->rules != NULL;
}

enum exit_status cli_report(const struct invocation *invocation, struct report *report)
{
    const struct audit *audit = report->audit;
    report->command = invocation->command->name;
    report->methods = invocation->methods;
    report->colour = cli_colour(invocation);
    report->verbose = cli_value(invocation, OPTION_VERBOSE) != NULL;
    for (size_t i = 0; audit && i < audit->findings.count; i++)
        VECTOR_PUSH(invocation->arena, &report->findings, audit->findings.items[i]);

    enum exit_status status = EXIT_PASSED;
    VECTOR_EACH(finding, &report->findings) {
        if (finding->severity >= invocation->fail_on)
            status = EXIT_FINDINGS;
    }
    const bool troubled = audit && audit->problems.count;
    const bool empty = troubled && !audit->libraries.count && !audit->configs.count &&
                       !report->findings.count && !report->diagnosis && !report->probe;
    SCOPED_TEXT(out);
    if (!empty || invocation->format != FORMAT_TEXT) {
        report_render(report, invocation->format, &out);
        status = cli_emit(invocation, &out, status);
    }
    for (size_t i = 0; troubled && i < audit->problems.count; i++)
        status = cli_fail("%s", audit->problems.items[i]);
    return status;
}
