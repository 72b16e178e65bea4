#include <signal.h>
#include <unistd.h>

#include "cli/options.h"

#define ENTRY(name) extern const struct command name;
#include "commands.def"
#undef ENTRY

static const struct command *commands[] = {
#define ENTRY(name) &(name),
#include "commands.def"
#undef ENTRY
};

/* Safe in a signal handler and without memory. */
static _Noreturn void give_up(const char *message)
{
    const ssize_t written = write(STDERR_FILENO, message, strlen(message));
    (void)written;
    _exit(EXIT_TROUBLE);
}

static void on_exhaustion(void)
{
    give_up("stackready: out of memory; try --jobs 1 or fewer inputs\n");
}

static void on_lost_mapping(int signal_number)
{
    (void)signal_number;
    give_up("stackready: an input shrank while it was read; wait for the build to finish\n");
}

static int compare_ranks(const void *first, const void *second)
{
    return COMPARE((*(const struct command *const *)first)->rank,
                   (*(const struct command *const *)second)->rank);
}

static const struct command *find_command(const char *name)
{
    const char *names[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    const int found = TERM_FIND(names, name);
    if (found >= 0)
        return commands[found];
    const char *nearest = string_nearest(name, names, COUNT_OF(names));
    if (access(name, F_OK) == 0)
        cli_say("'%s' is no command; to audit it, run: stackready check %s", name, name);
    else if (nearest)
        cli_say("unknown command '%s'; did you mean '%s'?", name, nearest);
    else
        cli_say("unknown command '%s'; see: stackready --help", name);
    return NULL;
}

static bool asks_for_help(const char *word)
{
    return string_equal(word, "--help") || string_equal(word, "-h") || string_equal(word, "help");
}

static enum exit_status dispatch(struct invocation *invocation, int count, char **arguments)
{
    SCOPED_TEXT(out);
    if (count == 0)
        return cli_fail("no command given; start with: stackready check app.apk, or see --help");
    if (string_equal(arguments[0], "--version")) {
        text_append(&out, "stackready " STACKREADY_VERSION "\n");
        return cli_emit(invocation, &out, EXIT_PASSED);
    }
    const bool help = asks_for_help(arguments[0]);
    if (help && count == 1) {
        help_overview(commands, COUNT_OF(commands), &out);
        return cli_emit(invocation, &out, EXIT_PASSED);
    }
    invocation->command = find_command(arguments[help]);
    if (!invocation->command)
        return EXIT_TROUBLE;
    const enum parse_result parsed =
        help ? PARSE_HELP : options_parse(invocation, count, arguments);
    if (parsed != PARSE_HELP)
        return parsed == PARSE_RUN ? invocation->command->run(invocation) : EXIT_TROUBLE;
    help_command(invocation->command, &out);
    return cli_emit(&(struct invocation){0}, &out, EXIT_PASSED);
}

int main(int count, char **arguments)
{
    cli_progress_start();
    memory_on_exhaustion(on_exhaustion);
    (void)signal(SIGBUS, on_lost_mapping);
    /* A closed pipe or a file-size limit must reach the code that reports write errors. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    array_sort(commands, COUNT_OF(commands), sizeof commands[0], compare_ranks);

    SCOPED_ARENA(arena);
    struct invocation invocation = {.arena = arena};
    return (int)dispatch(&invocation, count - 1, arguments + 1);
}
