#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void say(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static void say(const char *format, va_list arguments)
{
    SCOPED_ARENA(arena);
    const char *message = string_printable(arena, arena_vformat(arena, format, arguments));
    cli_progress_clear();
    (void)fprintf(stderr, "stackready: %s\n", message);
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

enum exit_status cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return EXIT_TROUBLE;
}

enum exit_status cli_usage_error(const struct invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "See: stackready %s --help\n", invocation->command->name);
    return EXIT_TROUBLE;
}

static const char *output_path(const struct invocation *invocation)
{
    const char *path = cli_value(invocation, OPTION_OUTPUT);
    return string_equal(path, "-") ? NULL : path;
}

bool cli_colour(const struct invocation *invocation)
{
    const char *refusal = getenv("NO_COLOR");
    return !output_path(invocation) && isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           !string_equal(getenv("TERM"), "dumb");
}

static bool names_file(const string_list *paths, const char *path)
{
    VECTOR_EACH(input, paths) {
        if (file_is_same(*input, path))
            return true;
    }
    return false;
}

bool cli_may_write(const struct invocation *invocation, const char *path, struct error *error)
{
    const struct settings *settings = invocation->settings;
    const bool is_input =
        names_file(&invocation->operands, path) ||
        names_file(&invocation->values[OPTION_SYMBOLS], path) ||
        names_file(&invocation->values[OPTION_RULES], path) ||
        (settings && (names_file(&settings->inputs, path) || file_is_same(settings->path, path)));
    if (is_input && file_is_regular(path))
        return error_set(error, "%s: is an input, and inputs are only read; choose another name",
                         path);
    return true;
}

static bool spares_baselines(const struct invocation *invocation, const char *path,
                             struct error *error)
{
    const char *usual = invocation->settings ? invocation->settings->baseline : NULL;
    const bool is_baseline = names_file(&invocation->values[OPTION_BASELINE], path) ||
                             names_file(&invocation->values[OPTION_WRITE_BASELINE], path) ||
                             (usual && file_is_same(usual, path));
    if (is_baseline && file_is_regular(path))
        return error_set(error, "%s: is the baseline; give the report another name", path);
    return true;
}

enum exit_status cli_emit(const struct invocation *invocation, const struct text *output,
                          enum exit_status status)
{
    const struct bytes content = text_bytes(output);
    const char *path = output_path(invocation);
    struct error error;
    cli_progress_clear();
    if (path) {
        const bool written = cli_may_write(invocation, path, &error) &&
                             spares_baselines(invocation, path, &error) &&
                             file_write(path, content, &error);
        return written ? status : cli_fail("cannot write %s", error.message);
    }
    if (fwrite(content.data, 1, content.size, stdout) != content.size || fflush(stdout) != 0)
        return cli_fail("cannot write to stdout: %s", strerror(errno));
    return status;
}
