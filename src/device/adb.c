#include "device/adb.h"

#include <stdlib.h>
#include <unistd.h>

struct attached {
    const char *serial;
    const char *state;
};

typedef VECTOR(struct attached) attached_list;

static const char *program_in(struct arena *arena, const char *directory, const char *name)
{
    const char *path = directory && *directory ? path_join(arena, directory, name) : NULL;
    return path && file_is_regular(path) && access(path, X_OK) == 0 ? path : NULL;
}

static const char *find_adb(struct arena *arena)
{
    const char *found = NULL;
    char *rest = arena_string(arena, getenv("PATH"));
    while (rest && !found)
        found = program_in(arena, strsep(&rest, ":"), "adb");
    const char *const sdk_places[][2] = {
        {"ANDROID_HOME", "platform-tools/adb"},
        {"ANDROID_SDK_ROOT", "platform-tools/adb"},
        {"HOME", "Android/Sdk/platform-tools/adb"},
    };
    for (size_t i = 0; i < COUNT_OF(sdk_places) && !found; i++)
        found = program_in(arena, getenv(sdk_places[i][0]), sdk_places[i][1]);
    return found;
}

struct process_request adb_request(const struct link *link, const string_list *words)
{
    string_list *arguments = ARENA_NEW(link->arena, string_list);
    VECTOR_PUSH(link->arena, arguments, link->adb);
    if (link->serial) {
        VECTOR_PUSH(link->arena, arguments, "-s");
        VECTOR_PUSH(link->arena, arguments, link->serial);
    }
    VECTOR_EACH(word, words)
        VECTOR_PUSH(link->arena, arguments, *word);
    return (struct process_request){.arguments = arguments,
                                    .silence_seconds = link->options->timeout_seconds,
                                    .interrupted = link->options->interrupted};
}

bool adb_answered(struct link *link, const struct process_result *result, struct error *error)
{
    if (result->ending == PROCESS_INTERRUPTED)
        return error_set(error, "interrupted");
    if (result->ending != PROCESS_SILENT)
        return true;
    link->lost = true;
    const unsigned seconds = link->options->timeout_seconds;
    if (!link->adb)
        return error_set(error, "the sampler gave no answer for %u s", seconds);
    if (!link->serial)
        return error_set(error, "adb gave no answer for %u s; try: adb kill-server", seconds);
    return error_set(error, "%s gave no answer for %u s; check its cable or network", link->serial,
                     seconds);
}

bool adb_run(struct link *link, const string_list *words, struct process_result *result,
             struct error *error)
{
    const struct process_request request = adb_request(link, words);
    return process_run(link->arena, &request, result, error) && adb_answered(link, result, error);
}

/* Each device is a line of its serial, a tab and its state. Other lines are adb's own remarks. */
static attached_list parse_devices(struct arena *arena, const char *output)
{
    attached_list devices = {0};
    for (char *rest = arena_string(arena, output); rest;) {
        char *state = strsep(&rest, "\r\n");
        const char *serial = strsep(&state, "\t");
        if (state)
            VECTOR_PUSH(arena, &devices, (struct attached){serial, state});
    }
    return devices;
}

static const char *list_devices(struct arena *arena, const attached_list *devices)
{
    SCOPED_TEXT(list);
    VECTOR_EACH(device, devices) {
        text_format(&list, "%s%s", list.length ? ", " : "", device->serial);
        if (!string_equal(device->state, "device"))
            text_format(&list, " (%s)", device->state);
    }
    return arena_string(arena, text_string(&list));
}

static bool check_state(const struct attached *device, struct error *error)
{
    const char *serial = device->serial;
    const char *state = device->state;
    if (string_equal(state, "device"))
        return true;
    if (string_equal(state, "unauthorized") || string_equal(state, "authorizing"))
        return error_set(error,
                         "%s is unauthorised: unlock it and allow USB debugging from this "
                         "computer",
                         serial);
    if (string_equal(state, "offline") || string_equal(state, "connecting"))
        return error_set(error, "%s is offline: plug it in again, or run: adb reconnect offline",
                         serial);
    if (string_starts_with(state, "no permissions"))
        return error_set(error,
                         "no permission to use %s over USB: install Android's udev rules, "
                         "join the group plugdev, and plug it in again",
                         serial);
    return error_set(error, "%s is in %s mode: boot it into Android", serial, state);
}

static const struct attached *choose(const struct link *link, const attached_list *devices,
                                     struct error *error)
{
    const char *wanted = link->options->serial;
    VECTOR_EACH(device, devices) {
        if (wanted ? string_equal(device->serial, wanted) : devices->count == 1)
            return device;
    }
    const char *list = list_devices(link->arena, devices);
    if (wanted)
        error_set(error, "no device has the serial %s; attached: %s", wanted,
                  *list ? list : "none");
    else if (devices->count == 0)
        error_set(error, "no device is attached: plug one in and turn on USB debugging, or sample "
                         "this machine with --local");
    else
        error_set(error, "several devices are attached; choose one with --serial: %s", list);
    return NULL;
}

bool adb_connect(struct link *link, struct error *error)
{
    link->adb = find_adb(link->arena);
    if (!link->adb)
        return error_set(error, "adb is not in PATH or under $ANDROID_HOME: install Android's "
                                "platform tools, or sample this machine with --local");
    struct process_result result;
    if (!adb_run(link, WORDS("devices"), &result, error))
        return false;
    if (!process_succeeded(&result))
        return error_set(error, "adb cannot list devices: %s",
                         link_complaint(link->arena, &result));
    const attached_list devices = parse_devices(link->arena, result.output);
    const struct attached *device = choose(link, &devices, error);
    if (!device || !check_state(device, error))
        return false;
    link->serial = device->serial;

    /* Without it, a shell mangles binary output, and has neither an exit status nor an EOF. */
    if (!adb_run(link, WORDS("features"), &result, error))
        return false;
    if (!process_succeeded(&result))
        return link_check(link, error) &&
               error_set(error, "adb features: %s", link_complaint(link->arena, &result));
    return strstr(result.output, "shell_v2") ||
           error_set(error, "%s lacks adb's binary shell protocol: probe needs Android 7 or later",
                     link->serial);
}
