/* Ends the process when it cannot go on. All here is safe in a signal handler, and without memory.
 */
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/cli.h"

static void say(const char *text)
{
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

/* Several threads can fail at once. The first speaks, and ends the others. */
static void claim_last_word(void)
{
    static atomic_flag is_claimed = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_claimed))
        pause();
}

static void on_exhaustion(void)
{
    claim_last_word();
    say("stackready: out of memory; try --jobs 1 or fewer inputs\n");
    _exit(EXIT_TROUBLE);
}

/* Also passes the character that ends the number. */
static uintptr_t take_hex(const char **text)
{
    uintptr_t value = 0;
    for (; **text != '-' && **text > ' '; ++*text)
        value = value << 4 | (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    *text += **text != '\0';
    return value;
}

/* The path of the file that is mapped at `address`, inside `line`; or NULL. */
static const char *mapped_file(uintptr_t address, char line[PATH_MAX])
{
    const int maps ON_EXIT(descriptor_guard) = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (char next; read(maps, &next, 1) == 1;) {
        if (next != '\n') {
            if (length + 1 < PATH_MAX)
                line[length++] = (char)(next >= ' ' && next <= '~' ? next : '?');
            continue;
        }
        line[length] = '\0';
        length = 0;
        const char *rest = line;
        const uintptr_t start = take_hex(&rest);
        if (start <= address && address < take_hex(&rest))
            return strchr(rest, '/');
    }
    return NULL;
}

static void on_lost_mapping(int signal_number, siginfo_t *fault, void *context)
{
    (void)signal_number;
    (void)context;
    claim_last_word();
    char line[PATH_MAX];
    const char *path = mapped_file((uintptr_t)fault->si_addr, line);
    say("stackready: ");
    say(path ? path : "an input");
    say(": it shrank while it was read; wait for the build to finish\n");
    _exit(EXIT_TROUBLE);
}

/* glibc reserves 64 MB of addresses for each thread's heap, which `ulimit -v` counts as used. */
static void spare_address_space(void)
{
#ifdef M_ARENA_MAX
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        (void)mallopt(M_ARENA_MAX, 1);
#endif
}

void cli_prepare_for_failure(void)
{
    spare_address_space();
    memory_on_exhaustion(on_exhaustion);
    const struct sigaction lost_mapping = {.sa_sigaction = on_lost_mapping, .sa_flags = SA_SIGINFO};
    (void)sigaction(SIGBUS, &lost_mapping, NULL);
    /* A closed pipe or a file-size limit must reach the code that reports write errors. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}
