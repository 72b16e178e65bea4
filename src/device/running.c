/* The targets that are the user's own processes: an app, a pid or a command. */
#include <sys/wait.h>

#include "device/fetch.h"

#define DEFAULT_SECONDS 5.0

static bool sample_target(struct session *session, struct capture *capture, struct error *error)
{
    const struct probe_options *options = session->options;
    struct probe_result *result = session->result;
    const bool is_command = options->target == PROBE_COMMAND;
    uint32_t pid = options->pid;
    if (options->target == PROBE_APP && !app_enter(session, &pid, error))
        return false;
    result->subject = is_command ? session_command_line(session, &options->command)
                      : options->target == PROBE_APP
                          ? options->package
                          : arena_format(session->arena, "process %u", pid);

    const double seconds = options->seconds > 0 ? options->seconds : DEFAULT_SECONDS;
    string_list arguments = {0};
    VECTOR_PUSH(session->arena, &arguments, is_command ? "command" : "process");
    VECTOR_PUSH(session->arena, &arguments, session_number(session, session_period_us(session)));
    VECTOR_PUSH(session->arena, &arguments, session_number(session, (uint64_t)(seconds * 1000)));
    if (!is_command)
        VECTOR_PUSH(session->arena, &arguments, session_number(session, pid));
    VECTOR_EACH(word, &options->command)
        VECTOR_PUSH(session->arena, &arguments, *word);
    return capture_run(&session->link, session->machines.items[0], &arguments,
                       is_command ? options->command.items[0] : result->subject, capture, error);
}

/* How the target ended before the time was up, if that is worth a word; or NULL. */
static const char *describe_ending(const struct session *session, const struct capture *capture)
{
    const int status = (int)capture->end.wait_status;
    if (!capture->end.target_ended)
        return NULL;
    if (session->options->target != PROBE_COMMAND)
        return "it ended while it was sampled";
    if (WIFSIGNALED(status))
        return arena_format(session->arena, "it was killed (%s)", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == 0)
        return capture->samples ? NULL : "it ended too soon";
    return arena_format(session->arena, "it exited with status %d%s%s", WEXITSTATUS(status),
                        capture->target_output ? ": " : "",
                        capture->target_output ? capture->target_output : "");
}

static bool check_capture(const struct session *session, const struct capture *capture,
                          struct error *error)
{
    const char *subject = session->result->subject;
    const char *ending = describe_ending(session, capture);
    if (capture->samples == 0)
        return error_set(error, "no sample of %s was taken: %s", subject,
                         ending ? ending : "it was idle, so keep it busy while the probe runs");
    /* What a command does before it fails at its start says nothing of the program. */
    if (capture->samples < LEAST_SAMPLES && capture->end.target_ended && capture->end.wait_status)
        return error_set(error, "too few samples of %s were taken: %s", subject, ending);
    if (ending)
        VECTOR_PUSH(session->arena, &session->result->notices,
                    arena_format(session->arena, "%s: %s", subject, ending));
    return true;
}

/* Of the stacks that reach the library, the share that it is not known to break. */
static struct measurement measure_library(const struct diagnosis *diagnosis, const char *path)
{
    uint64_t samples = 0;
    uint64_t lost = 0;
    VECTOR_EACH(library, &diagnosis->libraries)
        samples += string_equal(library->path, path) ? library->samples : 0;
    VECTOR_EACH(cause, &diagnosis->causes) {
        if ((*cause)->grade != GRADE_WHOLE && string_equal((*cause)->library, path))
            lost += (*cause)->samples;
    }
    return (struct measurement){samples,
                                samples ? 1 - (double)LESSER(lost, samples) / (double)samples : -1};
}

static const struct image *load_image(struct arena *arena, const struct library *library)
{
    struct bytes bytes;
    struct error ignored; /* both were read a moment ago */
    return member_load(arena, library->member, &bytes, &ignored)
               ? image_open(arena, bytes, &ignored)
               : NULL;
}

/* The evidence that they are different builds, or NULL. */
static const char *find_difference(struct arena *arena, const struct library *given,
                                   const struct library *installed)
{
    if (given->build_id || installed->build_id) {
        if (string_equal(given->build_id, installed->build_id))
            return NULL;
        return arena_format(arena, "its build id is %s, and that of %s is %s",
                            installed->build_id ? installed->build_id : "absent", given->path,
                            given->build_id ? given->build_id : "absent");
    }
    SCOPED_ARENA(scratch);
    const struct image *first = load_image(scratch, installed);
    const struct image *second = load_image(scratch, given);
    if (first && second && symbols_compare(scratch, first, second).code == CODE_DIFFERENT)
        return arena_format(arena, "its code is not that of %s", given->path);
    return NULL;
}

/* The given library that stands for an installed one: the same build if there is one. */
static const struct library *find_given(struct arena *arena, const struct audit *given,
                                        const struct library *installed, const char **difference)
{
    const struct library *found = NULL;
    VECTOR_EACH(library, &given->libraries) {
        if ((*library)->abi != installed->abi || !string_equal((*library)->name, installed->name))
            continue;
        found = *library;
        *difference = find_difference(arena, found, installed);
        if (!*difference)
            break;
    }
    return found;
}

/* Whether stacks pass through the library, and it is among those given. */
static bool compare_library(const struct session *session, const struct grading *grading,
                            const struct audit *given, const struct library *installed)
{
    struct library_outcome outcome = {0};
    uint64_t samples = 0;
    for (enum method method = 0; method < PROBE_METHOD_COUNT; method++) {
        outcome.by_method[method] = measure_library(grading->by_method[method], installed->path);
        samples += outcome.by_method[method].samples;
    }
    if (samples == 0)
        return false;
    const char *difference = NULL;
    const struct library *twin =
        given ? find_given(session->arena, given, installed, &difference) : NULL;
    outcome.other_build = difference;
    if (difference) {
        struct facts facts = {0};
        facts_set_text(&facts, FACT_NAME, twin->name);
        facts_set_text(&facts, FACT_PATH, twin->path);
        facts_set_text(&facts, FACT_PROBE_OTHER_BUILD, difference);
        session_judge(session, &facts);
    }
    grading_add_outcome(session, twin ? given : grading->audit, twin ? twin : installed, twin,
                        outcome);
    return twin;
}

static uint64_t most_samples(const struct library_outcome *outcome)
{
    uint64_t most = 0;
    for (enum method method = 0; method < PROBE_METHOD_COUNT; method++)
        most = GREATER(most, outcome->by_method[method].samples);
    return most;
}

static int compare_outcomes(const void *first, const void *second)
{
    const struct library_outcome *a = first;
    const struct library_outcome *b = second;
    const int order = COMPARE(most_samples(b), most_samples(a));
    return order ? order : strcmp(a->name, b->name);
}

/* Stacks are graded against what the device ran. Of the inputs, only build files take part. */
static bool grade(struct session *session, struct grading *grading, struct error *error)
{
    string_list build_files = {0};
    VECTOR_EACH(path, &session->options->audit->inputs) {
        if (file_is_regular(*path) && build_file_recognised(*path))
            VECTOR_PUSH(session->arena, &build_files, *path);
    }
    if (!fetch_sampled_files(session, grading, error) ||
        !grading_prepare(session, grading, &build_files, error))
        return false;
    VECTOR_EACH(problem, &grading->audit->problems)
        VECTOR_PUSH(session->arena, &session->result->notices, *problem);
    for (enum method method = 0; method < PROBE_METHOD_COUNT; method++) {
        if (!grading_diagnose(session, grading, method, error))
            return false;
        const struct diagnosis *diagnosis = grading->by_method[method];
        session->result->by_method[method] =
            (struct measurement){diagnosis->tally.graded, diagnosis->whole_share};
    }
    return true;
}

/* A share can pass, and yet say little of the code that the user cares about. */
static void judge_evidence(const struct session *session, const struct capture *capture,
                           bool inputs_unsampled)
{
    struct facts facts = {0};
    facts_set_text(&facts, FACT_NAME, session->result->subject);
    facts_set_number(&facts, FACT_PROBE_SAMPLES, (double)capture->samples);
    facts_set_flag(&facts, FACT_PROBE_FEW_SAMPLES, capture->samples < LEAST_SAMPLES);
    facts_set_flag(&facts, FACT_PROBE_INPUTS_UNSAMPLED, inputs_unsampled);
    session_judge(session, &facts);
}

bool probe_running(struct session *session, struct error *error)
{
    struct probe_result *result = session->result;
    struct capture *capture = ARENA_NEW(session->arena, struct capture);
    if (!sample_target(session, capture, error) || !check_capture(session, capture, error))
        return false;
    struct grading *grading = grading_new(session, capture, WIRE_PROCESS_STACK_COPY);
    if (!grade(session, grading, error))
        return false;

    const struct audit_options *inputs = session->options->audit;
    const struct audit *given = inputs->inputs.count ? audit_run(session->arena, inputs) : NULL;
    const enum method method = grading_decisive_method(session, result->by_method);
    grading_conclude(session, grading->by_method[method], given);
    bool sampled_given = false;
    VECTOR_EACH(library, &grading->audit->libraries)
        sampled_given |= compare_library(session, grading, given, *library);
    judge_evidence(session, capture, given && given->libraries.count && !sampled_given);
    VECTOR_SORT(&result->libraries, compare_outcomes);
    return grading_record(session, &grading->file, method, error);
}
