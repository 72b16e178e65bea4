#include "device/session.h"

static bool check_installed(struct session *session, struct error *error)
{
    const char *package = session->options->package;
    struct process_result result;
    return link_run(&session->link, WORDS("pm", "path", package), NULL, &result, error) &&
           (string_starts_with(result.output, "package:") ||
            error_set(error, "%s is not installed on %s", package, session->link.serial));
}

static bool check_debuggable(struct session *session, struct error *error)
{
    const char *package = session->options->package;
    struct process_result result;
    if (!link_run(&session->link, WORDS("run-as", package, "true"), NULL, &result, error))
        return false;
    if (process_succeeded(&result))
        return true;
    if (!strstr(result.errors, "not debuggable"))
        return error_set(error, "cannot run as %s: %s", package,
                         link_complaint(session->arena, &result));
    return error_set(error,
                     "%s is not debuggable. If it is profileable, the device's own simpleperf can "
                     "sample it: adb shell simpleperf record --app %s -g --duration 10 -o "
                     "/data/local/tmp/perf.data && adb pull /data/local/tmp/perf.data && "
                     "stackready diagnose perf.data YOUR.apk",
                     package, package);
}

static bool find_pid(struct session *session, uint32_t *pid, struct error *error)
{
    const char *package = session->options->package;
    struct process_result result;
    if (!link_run(&session->link, WORDS("pidof", package), NULL, &result, error))
        return false;
    /* Children that it forked bear its name too. The app itself is most likely the oldest. */
    *pid = 0;
    for (char *rest = arena_string(session->arena, result.output); rest;) {
        uint64_t number = 0;
        if (string_to_count(strsep(&rest, " \n"), INT32_MAX, &number) && (!*pid || number < *pid))
            *pid = (uint32_t)number;
    }
    return *pid || error_set(error, "%s is not running; start it, or run: adb shell monkey -p %s 1",
                             package, package);
}

bool app_enter(struct session *session, uint32_t *pid, struct error *error)
{
    return check_installed(session, error) && check_debuggable(session, error) &&
           find_pid(session, pid, error) &&
           link_enter_app(&session->link, session->options->package,
                          sampler_name(session->arena, session->machines.items[0]), error);
}
