#include "stackready/policy.h"

static const struct rule *named_rule(const struct rule_set *rules, const struct node *node,
                                     const char *id, struct error *error)
{
    const struct rule *rule = rules_find(rules, id);
    const char *nearest = rule ? NULL : rules_nearest(rules, id);
    if (nearest)
        node_error(node, error, "unknown rule '%s'; did you mean '%s'?", id, nearest);
    else if (!rule)
        node_error(node, error, "unknown rule '%s'; see: stackready rules", id);
    return rule;
}

static bool matches(const struct pattern *pattern, const char *subject)
{
    return subject && pattern_search(pattern, subject) == PATTERN_MATCHED;
}

/* The path as seen from the settings file, so that the working directory plays no part. */
static const char *from_settings(const struct settings *settings, const char *path)
{
    const char *rest = path ? string_after(path, settings->prefix) : NULL;
    return rest ? rest : path;
}

/* A pattern that gives up ignores nothing, so that it cannot hide a finding. */
static bool covers_subject(const struct ignore *ignore, const char *name, const char *path,
                           enum abi abi)
{
    if (ignore->abis && !(ignore->abis & TERM_BIT(abi)))
        return false;
    /* Only a pattern with a slash sees the path, or "game" would match all of game.apk. */
    const struct node *written = node_child(ignore->node, "library");
    return !ignore->library || matches(ignore->library, strchr(written->text, '/') ? path : name);
}

static bool covers_fault(const struct settings *settings, const struct ignore *ignore,
                         enum fault fault)
{
    VECTOR_EACH(id, &ignore->rules) {
        if (fault_of_rule(rules_find(settings->rules, *id)) == fault)
            return true;
    }
    return ignore->rules.count == 0;
}

static bool ignores_function(void *context, const struct library *library, enum fault fault,
                             const char *function, const char *source)
{
    const struct settings *settings = context;
    bool ignored = false;
    VECTOR_EACH(item, &settings->ignores) {
        struct ignore *ignore = *item;
        if ((ignore->function || ignore->source) &&
            (!ignore->function || matches(ignore->function, function)) &&
            (!ignore->source || matches(ignore->source, source)) &&
            covers_fault(settings, ignore, fault) &&
            covers_subject(ignore, library->name, from_settings(settings, library->path),
                           library->abi)) {
            atomic_store(&ignore->used, true);
            ignored = true;
        }
    }
    return ignored;
}

bool settings_bind(struct settings *settings, const struct rule_set *rules,
                   struct function_filter *filter, struct error *error)
{
    settings->rules = rules;
    VECTOR_EACH(setting, &settings->severities) {
        if (!named_rule(rules, setting->node, setting->node->key, error))
            return false;
    }
    VECTOR_EACH(setting, &settings->thresholds) {
        const struct rule *rule = named_rule(rules, setting->node, setting->node->key, error);
        if (!rule)
            return false;
        if (rule->measure == FACT_TOTAL)
            return node_error(setting->node, error,
                              "%s measures nothing, so it has no threshold; set its severity",
                              rule->id);
        if (fact_specs[rule->measure].type == FACT_TYPE_PERCENT && setting->threshold > 100)
            return node_error(setting->node, error,
                              "%s measures a percentage, so this would hide it always; give 0 to "
                              "100, or set its severity to off",
                              rule->id);
    }
    VECTOR_EACH(ignore, &settings->ignores) {
        VECTOR_EACH(id, &(*ignore)->rules) {
            if (!named_rule(rules, node_child((*ignore)->node, "rule"), *id, error))
                return false;
        }
        if ((*ignore)->function || (*ignore)->source)
            *filter = (struct function_filter){settings, ignores_function};
    }
    return true;
}

static bool is_ignored(const struct settings *settings, const struct finding *finding)
{
    const enum abi abi = abi_from_name(finding->subject_abi ? finding->subject_abi : "");
    const char *build_file =
        finding->location.line ? from_settings(settings, finding->location.path) : NULL;
    const char *name = finding->name_varies ? NULL : finding->subject_name;
    bool ignored = false;
    VECTOR_EACH(item, &settings->ignores) {
        struct ignore *ignore = *item;
        if (!ignore->function && (!ignore->source || matches(ignore->source, build_file)) &&
            (!ignore->rules.count || string_list_has(&ignore->rules, finding->rule->id)) &&
            covers_subject(ignore, name, from_settings(settings, finding->subject_path), abi)) {
            atomic_store(&ignore->used, true);
            ignored = true;
        }
    }
    return ignored;
}

/* False if the finding is to be dropped. */
static bool regrade(const struct settings *settings, struct finding *finding)
{
    VECTOR_EACH(setting, &settings->thresholds) {
        if (string_equal(setting->node->key, finding->rule->id) && !finding->undecided &&
            finding->measure < setting->threshold)
            return false;
    }
    VECTOR_EACH(setting, &settings->severities) {
        if (!string_equal(setting->node->key, finding->rule->id))
            continue;
        if (setting->severity == SEVERITY_COUNT)
            return false;
        if (finding->harmless)
            continue;
        /* What could not be checked is no proof of a fault. */
        finding->severity =
            finding->undecided ? LESSER(setting->severity, SEVERITY_WARNING) : setting->severity;
        finding->beside_point = finding->beside_point && setting->severity == SEVERITY_NOTE;
    }
    return true;
}

void settings_apply(struct arena *arena, struct settings *settings, finding_list *findings,
                    string_list *notices)
{
    size_t kept = 0;
    size_t hidden = 0;
    VECTOR_EACH(finding, findings) {
        if (!is_ignored(settings, finding) && regrade(settings, finding))
            findings->items[kept++] = *finding;
        else
            hidden += !finding->beside_point;
    }
    findings->count = kept;
    VECTOR_PUSH(arena, notices,
                hidden ? arena_format(arena, "Settings from %s hide %zu finding%s.", settings->path,
                                      hidden, hidden == 1 ? "" : "s")
                       : arena_format(arena, "Settings are from %s.", settings->path));
}

void settings_require_libraries(const struct settings *settings, struct audit *audit)
{
    if (settings->needs_libraries && !audit->libraries.count && !audit->problems.count)
        VECTOR_PUSH(audit->arena, &audit->problems,
                    arena_format(audit->arena,
                                 "%s: its inputs hold no built library; build first, or remove "
                                 "needs_libraries to check only the flags",
                                 settings->path));
}

void settings_note_unused(struct arena *arena, const struct settings *settings,
                          string_list *notices)
{
    VECTOR_EACH(ignore, &settings->ignores) {
        if (!atomic_load(&(*ignore)->used))
            VECTOR_PUSH(
                arena, notices,
                arena_format(arena, "%s:%u: unused ignore (%s); remove it if that is fixed.",
                             settings->path, (*ignore)->node->origin.line, (*ignore)->reason));
    }
}
