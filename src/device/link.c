#include "device/link.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "device/adb.h"

#define DEVICE_TEMPORARY "/data/local/tmp"

enum {
    OPEN_DIRECTORY_LIMIT = 8,
};

/*
 * A keeper makes a directory, and removes it once its own input ends. That happens when we finish,
 * but also when we are killed or the cable is pulled, which is when we could not do it ourselves.
 */
static const char keeper_script[] = "trap '' HUP PIPE; mkdir -m 755 \"$1\" || exit; echo made; "
                                    "read -r line; rm -rf \"$1\"";

const char *link_complaint(struct arena *arena, const struct process_result *result)
{
    const char *last = NULL;
    for (char *rest = arena_format(arena, "%s\n%s", result->output, result->errors); rest;) {
        const char *line = strsep(&rest, "\r\n");
        if (*line && (!last || !strstr(last, "error")))
            last = line;
    }
    if (last)
        return last;
    return result->ending == PROCESS_KILLED
               ? arena_format(arena, "killed by signal %d", result->status)
               : arena_format(arena, "exit status %d", result->status);
}

bool link_check(struct link *link, struct error *error)
{
    struct process_result result;
    if (!link->adb)
        return true;
    if (!adb_run(link, WORDS("get-state"), &result, error))
        return false;
    link->lost = !string_starts_with(result.output, "device");
    return !link->lost ||
           error_set(error, "lost the connection to %s (%s); check its cable or network",
                     link->serial, link_complaint(link->arena, &result));
}

static struct process_request shell_request(const struct link *link, const string_list *words)
{
    SCOPED_TEXT(command);
    text_append(&command, "exec");
    if (link->package) {
        text_append(&command, " run-as ");
        text_append_shell_word(&command, link->package);
    }
    VECTOR_EACH(word, words) {
        text_append_char(&command, ' ');
        text_append_shell_word(&command, *word);
    }
    return adb_request(link,
                       WORDS("shell", "-T", arena_string(link->arena, text_string(&command))));
}

bool link_run(struct link *link, const string_list *words, const char *output_path,
              struct process_result *result, struct error *error)
{
    struct process_request request = {.arguments = words,
                                      .silence_seconds = link->options->timeout_seconds,
                                      .interrupted = link->options->interrupted};
    if (link->adb)
        request = shell_request(link, words);
    request.output_path = output_path;
    request.hold_input = output_path;
    return process_run(link->arena, &request, result, error) && adb_answered(link, result, error) &&
           (process_succeeded(result) || link_check(link, error));
}

static bool cannot_write(struct link *link, const char *directory,
                         const struct process_result *result, struct error *error)
{
    const char *complaint = link_complaint(link->arena, result);
    if (strstr(complaint, "No space left") || strstr(complaint, "quota exceeded"))
        return error_set(error, "the disk of %s is full: free some space for %s", link->serial,
                         directory);
    return link_check(link, error) &&
           error_set(error, "cannot write to %s on %s: %s", directory, link->serial, complaint);
}

static bool start_keeper(struct link *link, const char *directory, const char *place,
                         struct error *error)
{
    struct process_request request =
        shell_request(link, WORDS("sh", "-c", keeper_script, "stackready", directory));
    request.hold_input = true;
    struct process *keeper = process_start(link->arena, &request, error);
    if (!keeper)
        return false;
    if (process_await_line(keeper)) {
        VECTOR_PUSH(link->arena, &link->keepers, keeper);
        return true;
    }
    struct process_result result;
    return process_finish(keeper, &result, error) && adb_answered(link, &result, error) &&
           cannot_write(link, place, &result, error);
}

static bool make_host_directory(struct link *link, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    /* The kernel reports mappings by their real paths. */
    const char *real_parent = file_real_path(link->arena, parent);
    if (real_parent)
        link->host_directory = mkdtemp(path_join(link->arena, real_parent, "stackready-XXXXXX"));
    return link->host_directory ||
           error_set(error, "cannot make a directory in %s: %s", parent, strerror(errno));
}

bool link_open(struct link *link, struct error *error)
{
    if ((!link->options->local && !adb_connect(link, error)) || !make_host_directory(link, error))
        return false;
    link->device_directory = link->host_directory;
    if (!link->adb)
        return true;
    /* Probes from other machines may share the device, so the name is not the host's. */
    uint8_t random[8];
    if (getentropy(random, sizeof random) != 0)
        return error_set(error, "no random numbers: %s", strerror(errno));
    link->device_directory =
        arena_format(link->arena, DEVICE_TEMPORARY "/stackready-%s",
                     string_hex(link->arena, (struct bytes){random, sizeof random}));
    return start_keeper(link, link->device_directory, DEVICE_TEMPORARY, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

void link_close(struct link *link)
{
    VECTOR_EACH(keeper, &link->keepers)
        process_release(*keeper);
    VECTOR_EACH(keeper, &link->keepers) {
        struct process_result result;
        struct error ignored;
        if (!link->lost && process_finish(*keeper, &result, &ignored))
            link->lost = result.ending == PROCESS_SILENT;
    }
    if (link->host_directory)
        nftw(link->host_directory, remove_entry, OPEN_DIRECTORY_LIMIT, FTW_DEPTH | FTW_PHYS);
}

/* An app may read the shell's files, but execute only its own. run-as starts in its directory. */
bool link_enter_app(struct link *link, const char *package, const char *program,
                    struct error *error)
{
    const char *const place = "the app's data directory";
    const char *source = link_path(link, program);
    link->package = package;
    link->app_directory = arena_format(link->arena, "./.%s", path_base(link->device_directory));
    struct process_result result;
    return start_keeper(link, link->app_directory, place, error) &&
           link_run(link, WORDS("cp", source, link_path(link, program)), NULL, &result, error) &&
           (process_succeeded(&result) || cannot_write(link, place, &result, error));
}

const char *link_stage(const struct link *link, const char *name, struct bytes content,
                       struct error *error)
{
    const char *path = path_join(link->arena, link->host_directory, name);
    if (!file_write(path, content, error))
        return NULL;
    (void)chmod(path, 0755);
    return path;
}

bool link_push(struct link *link, const string_list *paths, struct error *error)
{
    if (!link->adb)
        return true;
    string_list words = {0};
    VECTOR_PUSH(link->arena, &words, "push");
    VECTOR_EACH(path, paths)
        VECTOR_PUSH(link->arena, &words, *path);
    VECTOR_PUSH(link->arena, &words, arena_format(link->arena, "%s/", link->device_directory));
    struct process_result result;
    return adb_run(link, &words, &result, error) &&
           (process_succeeded(&result) || cannot_write(link, DEVICE_TEMPORARY, &result, error));
}

const char *link_path(const struct link *link, const char *name)
{
    return arena_format(link->arena, "%s/%s",
                        link->app_directory ? link->app_directory : link->device_directory, name);
}
