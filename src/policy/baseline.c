#include <math.h>

#include "stackready/policy.h"

#define BASELINE_VERSION 1
/* A rebuild moves every measure a little. Only growth beyond both margins is "worse". */
#define ABSOLUTE_MARGIN 2.0
#define RELATIVE_MARGIN 0.1

struct entry {
    const char *identity;
    enum severity severity;
    double measure;
    term_set broken; /* the methods that it makes not_ready */
    bool undecided;
    const struct finding *finding; /* for an entry of this run */
};

typedef VECTOR(struct entry) entry_list;

/* As it stands in the file, so that identities sort as lines do. */
static const char *identity_of(struct arena *arena, const char *name, const char *abi,
                               const char *rule)
{
    SCOPED_TEXT(identity);
    const char *const parts[][2] = {{"name", name}, {"abi", abi}, {"rule", rule}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i][1] || !*parts[i][1])
            continue;
        text_format(&identity, "%s%s: ", identity.length ? ", " : "", parts[i][0]);
        document_append_text(&identity, parts[i][1]);
    }
    return arena_string(arena, text_string(&identity));
}

const char *finding_identity(struct arena *arena, const struct finding *finding)
{
    const char *name = finding->name_varies ? NULL : finding->subject_name;
    return identity_of(arena, name, finding->subject_abi, finding->rule->id);
}

/* By identity, and then the worst first. */
static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    const int order = strcmp(a->identity, b->identity);
    if (order || a->severity != b->severity)
        return order ? order : COMPARE(b->severity, a->severity);
    if (a->measure != b->measure || a->broken != b->broken)
        return a->measure != b->measure ? COMPARE(b->measure, a->measure)
                                        : COMPARE(b->broken, a->broken);
    return a->undecided != b->undecided ? COMPARE(a->undecided, b->undecided)
                                        : COMPARE(a->finding, b->finding);
}

static entry_list entries_of(struct arena *arena, const finding_list *findings)
{
    entry_list entries = {0};
    VECTOR_EACH(finding, findings) {
        struct entry entry = {finding_identity(arena, finding), finding->severity,
                              round(finding->measure), .undecided = finding->undecided,
                              .finding = finding};
        for (enum method method = 0; method < METHOD_COUNT; method++)
            entry.broken |= finding->effects[method] == VERDICT_NOT_READY ? TERM_BIT(method) : 0;
        if (!finding->beside_point)
            VECTOR_PUSH(arena, &entries, entry);
    }
    VECTOR_SORT(&entries, compare_entries);
    return entries;
}

void baseline_draft(const finding_list *findings, struct text *out)
{
    SCOPED_ARENA(arena);
    const entry_list entries = entries_of(arena, findings);
    text_format(out,
                "# Known findings, written by `stackready check --write-baseline`.\n"
                "version: %d\nfindings:%s\n",
                BASELINE_VERSION, entries.count ? "" : " []");
    VECTOR_EACH(entry, &entries) {
        text_format(out, "  - {%s, severity: %s", entry->identity, severity_names[entry->severity]);
        if (entry->measure != 0)
            text_format(out, ", measure: %.0f", entry->measure);
        const char *separator = ", breaks: [";
        for (enum method method = 0; method < METHOD_COUNT; method++) {
            if (entry->broken & TERM_BIT(method)) {
                text_format(out, "%s%s", separator, method_names[method]);
                separator = ", ";
            }
        }
        text_format(out, "%s%s}\n", entry->broken ? "]" : "",
                    entry->undecided ? ", undecided: true" : "");
    }
}

static bool read_entry(struct arena *arena, const struct node *node, struct entry *entry,
                       struct error *error)
{
    static const char *const keys[] = {"name",    "abi",    "rule",     "severity",
                                       "measure", "breaks", "undecided"};
    const char *name = NULL;
    const char *abi = NULL;
    const char *rule = NULL;
    int severity = -1;
    if (!node_has_only(node, keys, COUNT_OF(keys), error) ||
        !node_text(node_child(node, "name"), &name, error) ||
        !node_text(node_child(node, "abi"), &abi, error) ||
        !node_text(node_child(node, "rule"), &rule, error) ||
        !node_choice(node_child(node, "severity"), severity_names, SEVERITY_COUNT, &severity,
                     error) ||
        !node_number(node_child(node, "measure"), &entry->measure, error) ||
        !node_choices(node_child(node, "breaks"), method_names, METHOD_COUNT, &entry->broken,
                      error) ||
        !node_flag(node_child(node, "undecided"), &entry->undecided, error))
        return false;
    if (!rule || severity < 0)
        return node_error(node, error, "a known finding needs 'rule' and 'severity'");
    entry->identity = identity_of(arena, name, abi, rule);
    entry->severity = (enum severity)severity;
    return true;
}

static bool read_entries(struct arena *arena, const struct node *root, entry_list *entries,
                         struct error *error)
{
    static const char *const keys[] = {"version", "findings"};
    const struct node *list = node_child(root, "findings");
    if (!list || !node_child(root, "version"))
        return node_error(root, error, "not a baseline; write one with --write-baseline FILE");
    if (!node_has_version(root, BASELINE_VERSION, error) ||
        !node_has_only(root, keys, COUNT_OF(keys), error))
        return false;
    for (size_t i = 0; i < node_item_count(list); i++) {
        struct entry entry = {0};
        if (!read_entry(arena, node_item(list, i), &entry, error))
            return false;
        VECTOR_PUSH(arena, entries, entry);
    }
    VECTOR_SORT(entries, compare_entries);
    return true;
}

/* How the finding is worse than it was, or NULL. */
static const char *worsening(struct arena *arena, const struct entry *known,
                             const struct entry *now)
{
    if (now->measure > known->measure + fmax(ABSOLUTE_MARGIN, RELATIVE_MARGIN * known->measure)) {
        const struct fact_spec *fact = &fact_specs[now->finding->rule->measure];
        return arena_format(arena, "worse than in the baseline, where %s was %.0f%s", fact->name,
                            known->measure, fact->type == FACT_TYPE_PERCENT ? "%" : "");
    }
    if (known->undecided && !now->undecided)
        return "the baseline has this only as not checked";
    /* A lesser fault that can no longer be measured may have grown to any size. */
    if (now->undecided && !known->undecided && !known->broken)
        return "this could be checked when the baseline was written";
    if (now->broken & ~known->broken)
        return "worse than in the baseline, where it only degraded the method";
    if (now->severity > known->severity)
        return arena_format(arena, "worse than in the baseline, where it was a %s",
                            severity_names[known->severity]);
    return NULL;
}

bool baseline_apply(struct arena *arena, const struct node *baseline, finding_list *findings,
                    string_list *notices, struct error *error)
{
    entry_list known = {0};
    if (!read_entries(arena, baseline, &known, error))
        return false;
    const entry_list now = entries_of(arena, findings);
    bool *shown = ARENA_ARRAY(arena, bool, findings->count);
    size_t next = 0;
    size_t paired = 0;
    size_t hidden = 0;
    VECTOR_EACH(entry, &now) {
        while (next < known.count && strcmp(known.items[next].identity, entry->identity) < 0)
            next++;
        const size_t index = (size_t)(entry->finding - findings->items);
        shown[index] =
            next == known.count || !string_equal(known.items[next].identity, entry->identity);
        if (shown[index])
            continue;
        const char *worse = worsening(arena, &known.items[next++], entry);
        if (worse)
            VECTOR_PUSH(arena, &findings->items[index].details, worse);
        shown[index] = worse != NULL;
        hidden += !worse;
        paired++;
    }
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        if (shown[i])
            findings->items[kept++] = findings->items[i];
    }
    findings->count = kept;

    SCOPED_TEXT(notice);
    text_format(&notice, "The baseline %s hides %zu known finding%s.", baseline->origin.path,
                hidden, hidden == 1 ? "" : "s");
    if (paired < known.count)
        text_format(&notice, " %zu more did not occur; --write-baseline drops what is fixed.",
                    known.count - paired);
    VECTOR_PUSH(arena, notices, arena_string(arena, text_string(&notice)));
    return true;
}
