#include <sys/stat.h>

#include "cli/cli.h"

/* Severities depend on the methods, so the baseline comes from the audit that `check` will make. */
static bool write_baseline(const struct invocation *invocation, const char *path,
                           const struct audit *audit, term_set methods, struct error *error)
{
    if (audit->problems.count)
        return error_set(error, "%s, since an input could not be audited", path);
    struct audit_options options = *audit->options;
    options.methods = methods;
    if (methods != audit->options->methods)
        audit = audit_run(invocation->arena, &options);
    SCOPED_TEXT(draft);
    baseline_draft(&audit->findings, &draft);
    return file_write(path, text_bytes(&draft), error);
}

static enum exit_status run(const struct invocation *invocation)
{
    const char *baseline = cli_value(invocation, OPTION_WRITE_BASELINE);
    const char *const written[] = {SETTINGS_FILE_NAME, baseline};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        struct stat status;
        if (written[i] && lstat(written[i], &status) == 0)
            return cli_fail("%s is already here; edit it, or remove it to start again", written[i]);
    }
    string_list inputs = invocation->operands;
    if (inputs.count == 0)
        VECTOR_PUSH(invocation->arena, &inputs, ".");
    struct audit_options options;
    if (!cli_audit_options(invocation, &inputs, &options))
        return EXIT_TROUBLE;
    const struct audit *audit = audit_run(invocation->arena, &options);
    VECTOR_EACH(problem, &audit->problems)
        cli_say("%s", *problem);
    if (!audit->libraries.count && !audit->configs.count)
        return cli_fail("found no native code or build files; run it in the project's folder, or "
                        "name them: stackready init app.apk");

    const term_set methods = options.methods ? options.methods : settings_working_method(audit);
    SCOPED_TEXT(draft);
    settings_draft(audit, methods, baseline, &draft);
    struct error error;
    if ((baseline && !write_baseline(invocation, baseline, audit, methods, &error)) ||
        !file_write(SETTINGS_FILE_NAME, text_bytes(&draft), &error))
        return cli_fail("cannot write %s", error.message);
    SCOPED_TEXT(out);
    text_format(&out, "Wrote %s (libraries: %zu, modules in build files: %zu).\n",
                SETTINGS_FILE_NAME, audit->libraries.count, audit->configs.count);
    if (baseline)
        text_format(&out, "Wrote today's findings to %s.\n",
                    string_printable(invocation->arena, baseline));
    if (!audit->libraries.count)
        text_append(&out,
                    "Nothing is built yet. Built libraries are better evidence than flags.\n");
    text_format(&out, "Next: commit %s, and run this in CI: stackready check\n",
                baseline ? "both" : "it");
    return cli_emit(invocation, &out, EXIT_PASSED);
}

const struct command command_init = {
    .name = "init",
    .rank = 70,
    .operands = "[INPUT...]",
    .summary = "write a " SETTINGS_FILE_NAME " for this project",
    .description =
        "Look at the project in this directory, or at the INPUTs, and write settings with\n"
        "which a bare `stackready check` audits it. They require the method that works\n"
        "best today. With --write-baseline, they fail only on what is new after today.\n"
        "An existing file is never replaced.\n",
    .examples = "  stackready init\n"
                "  stackready init app/build/outputs/apk/release --symbols app/build --for fp\n"
                "  stackready init app.apk --write-baseline .stackready-baseline.yaml\n",
    .most_operands = SIZE_MAX,
    .options = TAKES(SYMBOLS) | TAKES(FOR) | TAKES(ABI) | TAKES(VARIANT) | TAKES(WRITE_BASELINE) |
               TAKES(JOBS),
    .run = run,
};
