#include <sys/stat.h>

#include "cli/cli.h"

static enum exit_status run(const struct invocation *invocation)
{
    struct stat status;
    if (lstat(SETTINGS_FILE_NAME, &status) == 0)
        return cli_fail("%s is already here; edit it, or remove it to start again",
                        SETTINGS_FILE_NAME);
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

    SCOPED_TEXT(draft);
    settings_draft(audit, &draft);
    struct error error;
    if (!file_write(SETTINGS_FILE_NAME, text_bytes(&draft), &error))
        return cli_fail("cannot write %s", error.message);
    SCOPED_TEXT(out);
    text_format(&out,
                "Wrote %s for this project (libraries: %zu, modules in build files: %zu).\n"
                "Next: stackready check\n",
                SETTINGS_FILE_NAME, audit->libraries.count, audit->configs.count);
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
        "best today. An existing file is never replaced.\n",
    .examples = "  stackready init\n"
                "  stackready init app/build/outputs/apk/release --symbols app/build --for fp\n",
    .most_operands = SIZE_MAX,
    .options = TAKES(SYMBOLS) | TAKES(FOR) | TAKES(VARIANT) | TAKES(JOBS),
    .run = run,
};
