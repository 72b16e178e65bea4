#include <inttypes.h>

#include "device/session.h"

enum {
    WORKLOAD_RATE = 1000,
    /* Each sample of a real process carries up to 64 KB of stack over the cable. */
    PROCESS_RATE = 250,
};

uint32_t session_period_us(const struct session *session)
{
    return 1000000 / session->result->rate;
}

const char *session_number(const struct session *session, uint64_t number)
{
    return arena_format(session->arena, "%" PRIu64, number);
}

const char *session_command_line(const struct session *session, const string_list *words)
{
    SCOPED_TEXT(line);
    VECTOR_EACH(word, words) {
        text_append(&line, line.length ? " " : "");
        text_append_shell_word(&line, *word);
    }
    return arena_string(session->arena, text_string(&line));
}

bool session_goes_on(const struct session *session, struct error *error)
{
    return !*session->options->interrupted || error_set(error, "interrupted");
}

void session_judge(const struct session *session, const struct facts *facts)
{
    struct facts all = *facts;
    facts_set_number(&all, FACT_PROBE_MINIMUM, 100 * session->options->min_whole);
    if (!facts_known(&all, FACT_PATH))
        facts_set_text(&all, FACT_PATH, session->link.serial ? session->link.serial : "local");
    const struct audit_options *audit = session->options->audit;
    const struct judge_request request = {
        .subject = SUBJECT_PROFILE, .facts = &all, .wanted = audit->methods};
    enum verdict verdicts[METHOD_COUNT] = {0};
    rules_judge(session->arena, audit->rules, &request, &session->result->findings, verdicts);
}

static bool has_known_chain(enum probe_target target)
{
    return target == PROBE_DEVICE || target == PROBE_FLAGS;
}

/* A workload can sample itself instead, but that cannot vouch for the kernel's walk. */
static bool allow_for_refusal(const struct session *session, struct error *error)
{
    const char *refusal = session->result->device.perf_refusal;
    if (!refusal || !has_known_chain(session->options->target))
        return true;
    if (session->options->audit->methods & TERM_BIT(METHOD_FP))
        return capture_refused(&session->link, &session->hello, error) ||
               error_prefix(error, "cannot measure fp");
    struct facts facts = {0};
    facts_set_text(&facts, FACT_PROBE_REFUSAL, refusal);
    facts_set_text(&facts, FACT_PROBE_REMEDY, capture_remedy(&session->link, &session->hello));
    session_judge(session, &facts);
    return true;
}

static bool probe_target(struct session *session, struct error *error)
{
    switch (session->options->target) {
    case PROBE_DEVICE:
        return probe_built_in(session, error);
    case PROBE_FLAGS:
        return probe_flags(session, error);
    default:
        return probe_running(session, error);
    }
}

struct probe_result *probe_run(struct arena *arena, const struct probe_options *options,
                               struct error *error)
{
    if (payload_find(sampler_name(arena, &machines[0])).size == 0) {
        error_set(error, "this stackready was built without its sampler: install clang and lld, "
                         "and run make again");
        return NULL;
    }
    struct probe_result *result = ARENA_NEW(arena, struct probe_result);
    const uint32_t default_rate = has_known_chain(options->target) ? WORKLOAD_RATE : PROCESS_RATE;
    *result = (struct probe_result){
        .target = options->target,
        .rate = options->rate ? options->rate : default_rate,
        .min_whole = options->min_whole,
        .overhead = -1,
    };
    struct session session = {
        arena, options, result, {.arena = arena, .options = options}, .module_abi = ABI_ANY};
    const bool done = link_open(&session.link, error) && survey_device(&session, error) &&
                      allow_for_refusal(&session, error) && probe_target(&session, error);
    link_close(&session.link);
    return done ? result : NULL;
}
