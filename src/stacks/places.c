/* The functions that frames lie in, each made once, and their names. */
#include <inttypes.h>

#include "stacks/roots.h"

static struct place *enter_place(struct grader *grader, struct module *module, const void *identity,
                                 size_t size, bool *is_new)
{
    SCOPED_TEXT(key);
    text_append_bytes(&key, &module, sizeof module);
    text_append_bytes(&key, identity, size);
    struct map_entry *entry = map_enter(grader->arena, &grader->places, key.data, key.length);
    *is_new = !entry->value;
    if (*is_new) {
        struct place *place = entry->value = ARENA_NEW(grader->arena, struct place);
        place->module = module;
        place->frame.library = module ? module->name : NULL;
    }
    return entry->value;
}

void place_set_name(struct grader *grader, struct place *place, const char *symbol)
{
    const char *version = strchr(symbol, '@');
    if (version && version > symbol && !string_equal(version, "@plt") && place->function)
        symbol = arena_substring(grader->arena, symbol, (size_t)(version - symbol));
    place->symbol = symbol;
    place->frame.function = symbol_demangle(grader->arena, symbol);
    place->is_root = place->is_root || root_has_name(symbol);
}

struct place *place_of_function(struct grader *grader, struct module *module,
                                const struct function *function)
{
    bool is_new = false;
    const uint64_t identity[] = {0, function->address};
    struct place *place = enter_place(grader, module, identity, sizeof identity, &is_new);
    if (!is_new)
        return place;
    place->function = function;
    place->is_root = root_is_entry(module, function);
    if (function->name && function->in_plt)
        place->frame.function =
            arena_format(grader->arena, "%s@plt", symbol_demangle(grader->arena, function->name));
    else if (function->name)
        place_set_name(grader, place, function->name);
    else
        place->frame.function =
            arena_format(grader->arena, "%s+0x%" PRIx64, module->name, function->address);
    return place;
}

struct place *place_of_name(struct grader *grader, struct module *module, const char *symbol)
{
    bool is_new = false;
    struct place *place =
        enter_place(grader, module, symbol ? symbol : "", symbol ? strlen(symbol) : 0, &is_new);
    if (is_new && symbol)
        place_set_name(grader, place, arena_string(grader->arena, symbol));
    else if (is_new)
        place->frame.function = "[unknown]";
    return place;
}

/* A name that several functions share maps to NULL. */
static void index_name(struct arena *arena, struct map *index, const char *name, size_t length,
                       struct place *place)
{
    const size_t count = index->entries.count;
    struct map_entry *entry = map_enter(arena, index, name, length);
    entry->value = index->entries.count > count || entry->value == place ? place : NULL;
}

/* A demangled name without its parameters and a template's return type, as perf prints it. */
static struct bytes bare_name(const char *name)
{
    const char *end = strrchr(name, ')');
    for (size_t depth = 0; end && end > name; end--) {
        depth += *end == ')';
        if (*end == '(' && --depth == 0)
            break;
    }
    if (!end || end == name)
        end = name + strlen(name);
    const char *start = name;
    size_t depth = 0;
    for (const char *at = name; at < end && (depth || !string_starts_with(at, "operator")); at++) {
        depth += *at == '<' || *at == '(';
        depth -= depth && (*at == '>' || *at == ')');
        if (!depth && *at == ' ')
            start = at + 1;
    }
    return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

/* Profilers print a function mangled, demangled, or demangled without its parameters. */
static const struct map *index_functions(struct grader *grader)
{
    struct map *index = ARENA_NEW(grader->arena, struct map);
    VECTOR_EACH(library, &grader->options->audit->libraries) {
        struct module *module = module_of_library(grader, *library);
        if (!module->binary || (*library)->kind == IMAGE_OBJECT)
            continue;
        VECTOR_EACH(function, &module->binary->code->functions) {
            if (!function->name || function->in_plt)
                continue;
            struct place *place = place_of_function(grader, module, function);
            const char *shown = place->frame.function;
            index_name(grader->arena, index, function->name, strlen(function->name), place);
            index_name(grader->arena, index, shown, strlen(shown), place);
            /* A function's cold part has the same bare name. */
            const struct bytes bare = bare_name(shown);
            if (function->role != ROLE_FRAGMENT)
                index_name(grader->arena, index, (const char *)bare.data, bare.size, place);
        }
    }
    return index;
}

struct place *place_of_printed_name(struct grader *grader, const char *name)
{
    if (!grader->functions_by_name)
        grader->functions_by_name = index_functions(grader);
    return map_get(grader->functions_by_name, name);
}

const char *place_brief_name(struct arena *arena, const struct place *place)
{
    const char *name = place->frame.function;
    /* The brackets of an operator do not pair, and one in front starts a Rust type. */
    if (strstr(name, "operator") || name[0] == '<' ||
        (!string_ends_with(name, ")") && !strstr(name, ") ")))
        return name;
    SCOPED_TEXT(brief);
    size_t depth = 0;
    for (const char *at = name;
         *at && (depth || *at != '(' || string_starts_with(at, "(anonymous"));) {
        const char *after = string_after(at, "(anonymous namespace)::");
        if (after) {
            at = after;
            continue;
        }
        if (!depth && *at == ' ')
            text_truncate(&brief, 0);
        else if (!depth)
            text_append_char(&brief, *at);
        depth += *at == '<';
        if (*at == '>' && depth && --depth == 0)
            text_append_char(&brief, '>');
        at++;
    }
    return brief.length ? arena_string(arena, text_string(&brief)) : name;
}
