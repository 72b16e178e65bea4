/* Finds the functions that spoil stacks, and says where they come from. */
#include <inttypes.h>

#include "analysis/library/survey.h"

#define SHOWN_NAME_LIMIT 120
/* A longer name is shown without its parameters. */
#define WHOLE_NAME_LIMIT 60
/* The runtime's helpers that lack records or tables come to less than this. */
#define RUNTIME_HELPERS_SIZE 16384
/* A place is worth naming if it holds this share of the offenders. */
#define PLACE_SHARE 0.1
#define SHOWN_PLACES 3

const char *const fault_names[FAULT_COUNT] = {
    "no_record", "no_record_in_runtime", "other_layout", "clobbers_frame_register",
    "no_table",  "no_table_in_runtime",
};

static const struct {
    enum fact count;
    enum fact percent;
    enum fact largest;
    enum fact from;
    bool in_runtime;
    bool by_size; /* its percentage is of bytes, not of calling functions */
} faults[FAULT_COUNT] = {
#define FACTS_OF(name) FACT_##name, FACT_##name##_PERCENT, FACT_##name##_LARGEST, FACT_##name##_FROM
    [FAULT_NO_RECORD] = {FACTS_OF(FRAMES_MISSING), false, false},
    [FAULT_NO_RECORD_IN_RUNTIME] = {FACTS_OF(FRAMES_RUNTIME), true, false},
    [FAULT_OTHER_LAYOUT] = {FACTS_OF(FRAMES_MINORITY), false, false},
    [FAULT_CLOBBERS_REGISTER] = {FACTS_OF(FRAMES_CLOBBERING), false, true},
    [FAULT_NO_TABLE] = {FACTS_OF(UNWIND_MISSING), false, true},
    [FAULT_NO_TABLE_IN_RUNTIME] = {FACTS_OF(UNWIND_RUNTIME), true, true},
#undef FACTS_OF
};

typedef VECTOR(const struct listed_function *) offender_list;

enum fault fault_of_rule(const struct rule *rule)
{
    enum fault fault = 0;
    while (fault < FAULT_COUNT && rule->measure != faults[fault].percent &&
           rule->measure != faults[fault].count)
        fault++;
    return fault;
}

const char *listed_function_name(struct arena *arena, const struct listed_function *function)
{
    if (function->code.name)
        return symbol_demangle(arena, function->code.name);
    return arena_format(arena, "function at 0x%" PRIx64, function->code.address);
}

static bool has_fault(const struct survey *survey, const struct listed_function *listed,
                      enum fault fault)
{
    const struct function *function = &listed->code;
    const bool calls = function->role == ROLE_CALLING;
    const bool is_leaf = function->role == ROLE_LEAF || function->role == ROLE_TAIL_ONLY;
    const bool has_record = function->layout != LAYOUT_NONE;
    if (listed->excused)
        return false;
    if (fault == FAULT_OTHER_LAYOUT)
        return calls && has_record && function->layout != survey->main_layout;
    if (listed->in_runtime != faults[fault].in_runtime)
        return false;
    if (fault == FAULT_CLOBBERS_REGISTER)
        return is_leaf && !has_record && function->uses_frame_register;
    if (fault == FAULT_NO_RECORD || fault == FAULT_NO_RECORD_IN_RUNTIME)
        return calls && !has_record;
    /* Unwinders fall back on the link register, which is right for a leaf that leaves sp alone. */
    return !listed->has_table && (calls || (is_leaf && (has_record || function->moves_stack)));
}

static uint64_t weight(const struct listed_function *function, enum fault fault)
{
    return faults[fault].by_size ? function->code.size : function->code.role == ROLE_CALLING;
}

/* The outermost namespace or class of a mangled C++ or Rust name, as "codec::". */
static const char *scope_of(struct arena *arena, const char *name)
{
    const char *at = name ? string_after(name, "_ZN") : NULL;
    if (!at)
        return NULL;
    at += strspn(at, "KVrRO");
    if (string_starts_with(at, "St"))
        return "std::";
    size_t length = 0;
    for (; *at >= '0' && *at <= '9' && length < SHOWN_NAME_LIMIT; at++)
        length = 10 * length + (size_t)(*at - '0');
    if (!length || strnlen(at, length) < length || string_starts_with(at, "_GLOBAL__N"))
        return NULL;
    return arena_format(arena, "%.*s::", (int)length, at);
}

struct place {
    const char *name;
    size_t count;
    const char *only_source; /* NULL once a second file of the folder is met */
};

static int compare_places(const void *first, const void *second)
{
    const struct place *a = first;
    const struct place *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->name, b->name);
}

static const char *place_of(struct arena *arena, const struct listed_function *function)
{
    if (!function->source)
        return scope_of(arena, function->code.name);
    const size_t length = (size_t)(path_base(function->source) - function->source);
    return length ? arena_substring(arena, function->source, length) : function->source;
}

static const char *describe_places(const struct survey *survey, const offender_list *offenders)
{
    SCOPED_ARENA(arena);
    struct map by_name = {0};
    VECTOR_EACH(offender, offenders) {
        const char *name = place_of(arena, *offender);
        if (!name)
            continue;
        struct map_entry *entry = map_enter(arena, &by_name, name, strlen(name));
        if (!entry->value)
            entry->value = arena_copy(arena, &(struct place){entry->key, 0, (*offender)->source},
                                      sizeof(struct place));
        struct place *place = entry->value;
        place->count++;
        if (!string_equal(place->only_source, (*offender)->source))
            place->only_source = NULL;
    }
    VECTOR(struct place) places = {0};
    VECTOR_EACH(entry, &by_name.entries)
        VECTOR_PUSH(arena, &places, *(const struct place *)entry->value);
    VECTOR_SORT(&places, compare_places);

    SCOPED_TEXT(clause);
    for (size_t i = 0; i < LESSER(places.count, SHOWN_PLACES); i++) {
        const struct place *place = &places.items[i];
        const double share = (double)place->count / (double)offenders->count;
        if (share < PLACE_SHARE)
            break;
        text_append(&clause, i ? ", " : "");
        if (share < 1)
            text_append_percent(&clause, share);
        text_format(&clause, "%s from %s", share < 1 ? "" : "all",
                    place->only_source ? place->only_source : place->name);
    }
    return arena_string(survey->arena, clause.data);
}

static int compare_sizes(const void *first, const void *second)
{
    const struct listed_function *a = *(const struct listed_function *const *)first;
    const struct listed_function *b = *(const struct listed_function *const *)second;
    return a->code.size != b->code.size ? COMPARE(b->code.size, a->code.size) : COMPARE(a, b);
}

/* Sorts the first `count` into place, without paying to sort the rest. */
static void sort_largest(offender_list *offenders, size_t count)
{
    const struct listed_function **items = offenders->items;
    array_sort(items, count, sizeof *items, compare_sizes);
    for (size_t i = count; i < offenders->count; i++) {
        for (size_t from = i, to = count; to-- && compare_sizes(&items[from], &items[to]) < 0;
             from = to) {
            const struct listed_function *smaller = items[to];
            items[to] = items[from];
            items[from] = smaller;
        }
    }
}

static const char *short_name(const struct survey *survey, const struct listed_function *function)
{
    const char *name = listed_function_name(survey->scratch, function);
    size_t shown = strnlen(name, SHOWN_NAME_LIMIT);
    const bool too_long = shown > WHOLE_NAME_LIMIT;
    int depth = 0;
    for (size_t i = 1; too_long && i < shown; i++) {
        depth += (name[i] == '<') - (name[i] == '>');
        if (name[i] == '(' && depth == 0 && !strchr(" :", name[i - 1]))
            return arena_format(survey->arena, "%.*s(...)", (int)i, name);
    }
    while (shown && (name[shown] & 0xc0) == 0x80)
        shown--;
    return arena_format(survey->arena, "%s%.*s%s", function->code.name ? "" : "the ", (int)shown,
                        name, name[shown] ? "..." : "");
}

/*
 * In a stripped library the runtime has no names, but it is linked last. So a little unnamed code
 * after the last export, in a library that is otherwise sound, is likely the runtime's.
 */
static bool look_like_runtime(const struct survey *survey, const offender_list *offenders)
{
    if (offenders->count == 0 || !string_list_has(&survey->library->needed, "libc.so"))
        return false;
    const struct listed_function *first = offenders->items[0];
    const struct listed_function *end = survey->functions + survey->function_count;
    uint64_t size = 0;
    VECTOR_EACH(offender, offenders)
        size += (*offender)->code.size;
    for (const struct listed_function *function = first; function < end; function++) {
        if (function->code.name && !function->in_runtime && function->code.role != ROLE_STUB)
            return false;
    }
    bool sound_before = false;
    for (const struct listed_function *function = survey->functions; function < first; function++)
        sound_before = sound_before || (function->code.role == ROLE_CALLING && !function->excused);
    return sound_before && size <= RUNTIME_HELPERS_SIZE;
}

static void move_to_runtime(const struct survey *survey, offender_list *offenders,
                            offender_list *in_runtime)
{
    if (!look_like_runtime(survey, offenders))
        return;
    VECTOR_EACH(offender, offenders)
        VECTOR_PUSH(survey->scratch, in_runtime, *offender);
    offenders->count = 0;
}

static struct offence summarise(const struct survey *survey, offender_list *offenders,
                                enum fault fault, uint64_t whole)
{
    struct offence offence = {.count = offenders->count};
    if (offenders->count == 0)
        return offence;
    uint64_t part = 0;
    bool is_guess = false;
    VECTOR_EACH(offender, offenders) {
        part += weight(*offender, fault);
        is_guess |= faults[fault].in_runtime && !(*offender)->in_runtime;
    }
    offence.percent = 100 * (double)part / (double)GREATER(whole, 1);
    offence.from = is_guess ? "this is a guess, as they have no names and lie last; "
                              "--symbols would tell for sure"
                            : describe_places(survey, offenders);

    const size_t listed = survey->audit->options->keep_functions
                              ? offenders->count
                              : LESSER(offenders->count, LISTED_OFFENDER_LIMIT);
    sort_largest(offenders, listed);
    struct map sources = {0};
    for (size_t i = 0; i < listed; i++)
        VECTOR_PUSH(survey->arena, &offence.offenders,
                    survey_keep(survey, &sources, offenders->items[i]));
    offence.largest = short_name(survey, offenders->items[0]);
    return offence;
}

static offender_list without_ignored(const struct survey *survey, const offender_list *offenders,
                                     enum fault fault)
{
    const struct function_filter *filter = &survey->audit->options->filter;
    offender_list left = {0};
    SCOPED_ARENA(names);
    VECTOR_EACH(offender, offenders) {
        const char *name = (*offender)->code.name ? listed_function_name(names, *offender) : NULL;
        if (!filter->ignores(filter->context, survey->library, fault, name, (*offender)->source))
            VECTOR_PUSH(survey->scratch, &left, *offender);
    }
    return left;
}

static double share_without(const struct survey *survey, enum fault fault, enum fault in_runtime)
{
    uint64_t whole = 0;
    uint64_t faulty = 0;
    for (size_t i = 0; i < survey->function_count; i++) {
        const struct listed_function *function = &survey->functions[i];
        whole += function->excused ? 0 : weight(function, fault);
        if (has_fault(survey, function, function->in_runtime ? in_runtime : fault))
            faulty += weight(function, fault);
    }
    return whole ? (double)(whole - faulty) / (double)whole : -1;
}

/* What a fault's percentage is of. */
static uint64_t whole_of(const struct survey *survey, enum fault fault)
{
    const bool whole_library = faults[fault].in_runtime || fault == FAULT_OTHER_LAYOUT;
    uint64_t whole = 0;
    for (size_t i = 0; i < survey->function_count; i++) {
        const struct listed_function *function = &survey->functions[i];
        if (whole_library || !(function->in_runtime || function->excused))
            whole += weight(function, fault);
    }
    return whole;
}

static void find_offenders(const struct survey *survey, offender_list found[FAULT_COUNT])
{
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        for (size_t i = 0; i < survey->function_count; i++) {
            if (has_fault(survey, &survey->functions[i], fault))
                VECTOR_PUSH(survey->scratch, &found[fault], &survey->functions[i]);
        }
    }
    move_to_runtime(survey, &found[FAULT_NO_RECORD], &found[FAULT_NO_RECORD_IN_RUNTIME]);
    move_to_runtime(survey, &found[FAULT_NO_TABLE], &found[FAULT_NO_TABLE_IN_RUNTIME]);
}

void measure_offences(const struct survey *survey)
{
    struct library *library = survey->library;
    struct offence unignored[FAULT_COUNT];
    bool any_ignored = false;
    offender_list found[FAULT_COUNT] = {0};
    find_offenders(survey, found);
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        offender_list offenders = found[fault];
        const uint64_t whole = whole_of(survey, fault);
        unignored[fault] = library->offences[fault] = summarise(survey, &offenders, fault, whole);
        if (!survey->audit->options->filter.ignores)
            continue;
        offender_list left = without_ignored(survey, &offenders, fault);
        if (left.count < offenders.count) {
            unignored[fault] = summarise(survey, &left, fault, whole);
            any_ignored = true;
        }
    }
    library->frame_cover = share_without(survey, FAULT_NO_RECORD, FAULT_NO_RECORD_IN_RUNTIME);
    library->table_cover = share_without(survey, FAULT_NO_TABLE, FAULT_NO_TABLE_IN_RUNTIME);
    offences_publish(library->offences, survey->facts);
    if (any_ignored)
        library->unignored = arena_copy(survey->arena, unignored, sizeof unignored);
}

void offences_publish(const struct offence *offences, struct facts *facts)
{
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        const struct offence *offence = &offences[fault];
        facts_set_count(facts, faults[fault].count, offence->count);
        facts_set_number(facts, faults[fault].percent, offence->percent);
        facts_set_text(facts, faults[fault].largest, offence->largest);
        facts_set_text(facts, faults[fault].from, offence->from);
        /* So that a line of evidence about the runtime appears only when there is some. */
        if (faults[fault].in_runtime && offence->count == 0)
            facts->values[faults[fault].count].state = FACT_ABSENT;
    }
}
