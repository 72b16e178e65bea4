/* Walks a build script through the Android plugin's blocks, and notes what they set. */
#include "buildargs/gradle/script.h"

#include <ctype.h>

enum place_kind {
    PLACE_PROJECT,
    PLACE_ROOT_PROJECT,
    PLACE_EXTRAS,
    PLACE_ANDROID,
    PLACE_CONTAINER,
    PLACE_FOREIGN, /* code that may run at any time, or never */
};

struct place {
    enum place_kind kind;
    struct container *container;
    struct dimension *dimension; /* NULL outside defaultConfig, build types and flavors */
    const char *tool;            /* "cmake", "ndkBuild", "ndk", "abi" or "" */
};

/* One link of a chain such as buildTypes.getByName("release").ndk. */
struct link {
    const struct token *name;
    struct tokens arguments;
    bool is_call;
};

static void run_block(struct script *script, struct tokens tokens, struct place place);

static void fail(struct script *script, struct location origin, const char *cause)
{
    if (!script->failed)
        error_at(script->job->error, origin, "%s", cause);
    script->failed = true;
}

static struct place inside(struct dimension *dimension)
{
    return (struct place){PLACE_ANDROID, NULL, dimension, ""};
}

struct dimension *gradle_member(struct script *script, struct container *container,
                                const char *name, struct location origin)
{
    struct dimension *member = map_get(&container->members, name);
    if (member)
        return member;
    member = ARENA_NEW(script->arena, struct dimension);
    *member = (struct dimension){name, origin, table_new(script->tracer, NULL)};
    map_put(script->arena, &container->members, name, member);
    for (size_t index = 0; index < container->rules.count && !script->failed; index++)
        run_block(script, container->rules.items[index], inside(member));
    return member;
}

static void run_possibly(struct script *script, struct tokens tokens, struct place place)
{
    struct branch *branch = branch_begin(script->tracer);
    run_block(script, tokens, place);
    branch_end(branch);
    branch_join(branch, NULL);
}

/* Code that is handed a list of flags may add anything to it. */
static void doubt_handed_list(struct script *script, const struct token *name, struct place place)
{
    if (place.dimension && word_is_one_of(place.tool, "cmake ndkBuild"))
        table_append(
            place.dimension->settings, arena_format(script->arena, "%s.%s", place.tool, name->text),
            '\0', gradle_as_list(gradle_text(script, name->origin, name->text, FLAG_UNRESOLVED)));
}

/* Looks through code that we do not understand for what it may set. */
static void run_foreign(struct script *script, struct tokens tokens, struct place place)
{
    if (place.kind != PLACE_ANDROID || !place.dimension)
        place = (struct place){PLACE_FOREIGN, .tool = ""};
    while (tokens.at < tokens.end) {
        const bool is_block = tokens_at(tokens, "{");
        if (tokens_at(tokens, "cFlags cppFlags"))
            doubt_handed_list(script, tokens.at, place);
        const struct tokens inner = tokens_step(&tokens);
        if (is_block)
            run_possibly(script, inner, place);
        else if (inner.at < inner.end)
            run_foreign(script, inner, place);
    }
}

static struct link take_link(struct tokens *tokens)
{
    struct link link = {tokens->at, {tokens->at, tokens->at}};
    tokens_step(tokens);
    tokens_skip_generics(tokens);
    link.is_call = tokens_at(*tokens, "( [");
    if (link.is_call)
        link.arguments = tokens_step(tokens);
    return link;
}

static const struct traced *without(const struct traced *list, const struct traced *removed)
{
    struct traced *kept = traced_new(removed->tracer);
    const traced_list items = gradle_items(list);
    const traced_list unwanted = gradle_items(removed);
    struct map names = {0};
    VECTOR_EACH(item, &unwanted)
        map_put(kept->tracer->arena, &names, (*item)->text, kept);
    VECTOR_EACH(item, &items)
        if (!map_get(&names, (*item)->text))
            traced_add_all(kept, gradle_as_list(*item));
    return removed->uncertain && list ? traced_possible(list) : kept;
}

/* `rest` follows the name: an assignment, a method call, or arguments without brackets. */
static void change(struct script *script, struct table *table, const char *key, bool is_list,
                   struct link link, struct tokens rest)
{
    const char *action = is_list && !string_starts_with(link.name->text, "set") ? "+=" : "=";
    struct tokens operand = link.is_call ? link.arguments : rest;
    if (tokens_at(rest, "= += -= << .")) {
        action = rest.at->text;
        operand = (struct tokens){rest.at + 1, rest.end};
    }
    if (*action == '.') {
        const struct link method = take_link(&operand);
        action = method.name->text;
        operand = method.is_call ? method.arguments : operand;
    }
    const struct traced *value = gradle_evaluate(script, operand);
    const struct traced *old = is_list ? NULL : table_get(table, key);
    if (word_is_one_of(action, "= set clear"))
        table_set(table, key, is_list ? gradle_as_list(value) : value);
    else if (word_is_one_of(action, "-= remove removeAll"))
        table_set(table, key, without(table_get(table, key), value));
    else if (word_is_one_of(action, "+= << add addAll push plusAssign") && old)
        table_set(table, key, gradle_sum(old, value));
    else if (word_is_one_of(action, "+= << add addAll push plusAssign"))
        table_append(table, key, '\0', gradle_as_list(value));
    else if (is_list)
        table_append(table, key, '\0',
                     gradle_as_list(gradle_text(script, link.name->origin, key, FLAG_UNRESOLVED)));
}

/* isDebuggable and setDebuggable are debuggable. */
static const char *property_name(struct script *script, const char *name)
{
    const char *rest = string_starts_with(name, "is") ? name + 2 : string_after(name, "set");
    if (rest && isupper((unsigned char)*rest))
        name = arena_format(script->arena, "%c%s", tolower((unsigned char)*rest), rest + 1);
    return string_equal(name, "minSdkVersion") ? "minSdk"
           : string_equal(name, "doNotStrip")  ? "keepDebugSymbols"
                                               : name;
}

static struct table *settings_at(struct script *script, struct place place)
{
    return (place.dimension ? place.dimension : &script->late)->settings;
}

/* The properties whose names mean something only inside android { }. */
static bool set_android_property(struct script *script, struct place place, struct link link,
                                 struct tokens rest)
{
    const char *name = property_name(script, link.name->text);
    const char *key = arena_format(script->arena, "%s.%s", place.tool, name);
    struct table *own = settings_at(script, place);
    if (string_equal(name, "abiFilter"))
        change(script, own, "ndk.abiFilters", true, link, rest);
    else if (word_is_one_of(key, "cmake.path ndkBuild.path abi.enable abi.universalApk"))
        change(script, script->android, key, false, link, rest);
    else if (word_is_one_of(key, "abi.include abi.exclude abi.reset"))
        change(script, script->android, key, true, link, rest);
    else if (word_is_one_of(name,
                            "ndkVersion useLegacyPackaging keepDebugSymbols flavorDimensions"))
        change(script, script->android, name,
               word_is_one_of(name, "keepDebugSymbols flavorDimensions"), link, rest);
    else if (word_is_one_of(
                 name,
                 "minSdk debuggable profileable debugSymbolLevel dimension matchingFallbacks"))
        change(script, own, name, string_equal(name, "matchingFallbacks"), link, rest);
    else
        return false;
    return true;
}

/* The tool's own lists may stand in the value, as in cppFlags += cFlags. */
static void change_in_tool(struct script *script, struct place place, const char *key,
                           struct link link, struct tokens rest)
{
    static const char *const lists[] = {"cFlags", "cppFlags"};
    struct table *own = settings_at(script, place);
    struct table *outer = script->scope;
    script->scope = table_new(script->tracer, outer);
    for (size_t index = 0; index < COUNT_OF(lists); index++) {
        const struct traced *list =
            table_get(own, arena_format(script->arena, "%s.%s", place.tool, lists[index]));
        if (list && !table_get(outer, lists[index]))
            table_set(script->scope, lists[index], list);
    }
    change(script, own, key, true, link, rest);
    script->scope = outer;
}

static bool set_property(struct script *script, struct place place, struct link link,
                         struct tokens rest)
{
    const char *name = property_name(script, link.name->text);
    const bool in_tool = word_is_one_of(place.tool, "cmake ndkBuild");
    const char *key = arena_format(script->arena, "%s.%s", place.tool, name);
    script->setting = link.name->text;
    if (word_is_one_of(name, "cFlags cppFlags") && !*place.tool)
        change(script, script->late.settings, arena_format(script->arena, "cmake.%s", name), true,
               link, rest);
    else if ((in_tool && word_is_one_of(name, "cFlags cppFlags arguments abiFilters")) ||
             string_equal(key, "ndk.abiFilters"))
        change_in_tool(script, place, key, link, rest);
    else
        return place.kind == PLACE_ANDROID && set_android_property(script, place, link, rest);
    return true;
}

/* The last build type that the tokens name is the one: buildTypes.getByName("release"). */
static void init_with(struct script *script, struct dimension *dimension, struct tokens tokens)
{
    const struct dimension *source = NULL;
    for (const struct token *token = tokens.at; token < tokens.end; token++) {
        const struct dimension *named = map_get(&script->build_types.members, token->text);
        named = named ? named : map_get(&script->flavors.members, token->text);
        source = named ? named : source;
    }
    if (!source) {
        const struct traced *unknown =
            gradle_text(script, tokens.at->origin, "initWith", FLAG_UNRESOLVED);
        table_set(dimension->settings, "cmake.arguments", gradle_as_list(unknown));
    } else if (source != dimension) {
        VECTOR_EACH(entry, &dimension->settings->slots.entries)
            table_set(dimension->settings, entry->key, NULL);
        VECTOR_EACH(entry, &source->settings->slots.entries)
            table_set(dimension->settings, entry->key, table_get(source->settings, entry->key));
    }
}

static bool enter_member(struct script *script, struct place *place, struct link link)
{
    const char *name = link.name->text;
    if (link.is_call && link.arguments.at < link.arguments.end) {
        const struct traced *argument = gradle_evaluate(script, link.arguments);
        if (argument->uncertain ||
            !word_is_one_of(name, "create register getByName named maybeCreate findByName get"))
            return false;
        name = argument->text;
    }
    *place = inside(gradle_member(script, place->container, name, link.name->origin));
    return true;
}

/* Moves into the block that the link names. False if it is none that we know. */
static bool enter(struct script *script, struct place *place, struct link link)
{
    const char *name = link.name->text;
    const bool in_android = place->kind == PLACE_ANDROID;
    if (place->kind == PLACE_CONTAINER)
        return !word_is_one_of(name, "each forEach matching whenObjectAdded") &&
               enter_member(script, place, link);
    if (word_is_one_of(name, "ext extra"))
        place->kind = PLACE_EXTRAS;
    else if (string_equal(name, "android") && place->kind != PLACE_ROOT_PROJECT)
        *place = inside(NULL);
    else if (in_android && string_equal(name, "defaultConfig"))
        *place = inside(&script->defaults);
    else if (in_android && word_is_one_of(name, "buildTypes productFlavors"))
        *place = (struct place){PLACE_CONTAINER,
                                *name == 'b' ? &script->build_types : &script->flavors, .tool = ""};
    else if (word_is_one_of(name, "cmake ndkBuild ndk abi"))
        place->tool = name;
    else
        return word_is_one_of(
            name, "project rootProject buildscript externalNativeBuild splits packaging "
                  "packagingOptions jniLibs apply configure it this");
    if (place->kind == PLACE_CONTAINER && link.is_call && link.arguments.at->kind >= TOKEN_STRING)
        *place = inside(
            gradle_member(script, place->container, link.arguments.at->text, link.name->origin));
    return true;
}

static void apply_from(struct script *script, struct tokens tokens, bool is_root)
{
    if (!tokens_accept(&tokens, "from") || !tokens_accept(&tokens, ": ="))
        return;
    const struct traced *name = gradle_evaluate(script, tokens);
    const char *path = path_normalise(
        script->job->arena,
        path_join(script->arena, is_root ? script->root_directory : script->directory, name->text));
    if (!name->uncertain && file_is_regular(path)) {
        const char *refusal = include_refusal(script->arena, &script->open_files, path, 0, "apply");
        if (refusal)
            fail(script, tokens.at->origin, refusal);
        else
            gradle_run_file(script, path, NULL, is_root);
    } else if (!is_root) {
        VECTOR_PUSH(script->arena, &script->unread_scripts, tokens.at->origin);
        /* A file of the project's own is missing. Scripts from elsewhere do not know its code. */
        if (!name->uncertain && !strstr(name->text, "://") && !strstr(name->text, "node_modules"))
            script->unread_flags =
                gradle_text(script, tokens.at->origin, path_base(path), FLAG_UNRESOLVED);
    }
}

/* ext.name = ..., extra["name"] = ... and extra.set("name", ...). */
static void set_extra(struct script *script, struct link link, struct tokens rest)
{
    const char *name = link.name->text;
    if (link.is_call) {
        name = link.arguments.at->text;
        if (string_equal(link.name->text, "set") && link.arguments.end - link.arguments.at > 2)
            link.arguments.at += 2;
    }
    script->setting = link.is_call ? link.name->text : name;
    change(script, script->extras, name, false, link, rest);
}

static bool set_variable(struct script *script, struct link link, struct tokens rest)
{
    const char *name = link.name->text;
    struct table *table = script->scope;
    while (table && !table_declares(table, name))
        table = table->parent;
    if (!table && table_declares(script->extras, name))
        table = script->extras;
    if (!table || !tokens_at(rest, "= += -= << ."))
        return false;
    script->setting = name;
    change(script, table, name, false, link, rest);
    return true;
}

static void run_for_all(struct script *script, struct container *container, struct tokens body)
{
    const size_t count = container->members.entries.count;
    VECTOR_PUSH(script->arena, &container->rules, body);
    for (size_t index = 0; index < count; index++)
        run_block(script, body, inside(container->members.entries.items[index].value));
}

/* Returns whether the link and `rest` made a whole statement that we know. */
static bool run_ending(struct script *script, struct place place, struct link link,
                       struct tokens rest)
{
    const char *name = link.name->text;
    const struct tokens arguments = link.is_call ? link.arguments : rest;
    if (string_equal(name, "apply") && !tokens_at(rest, "{"))
        apply_from(script, arguments, place.kind == PLACE_ROOT_PROJECT);
    else if (string_equal(name, "initWith") && place.dimension)
        init_with(script, place.dimension, arguments);
    else if (place.kind == PLACE_CONTAINER && word_is_one_of(name, "all configureEach") &&
             tokens_at(rest, "{"))
        run_for_all(script, place.container, tokens_step(&rest));
    else if (word_is_one_of(name, "ext extra")
                 ? link.is_call
                 : place.kind == PLACE_EXTRAS && !tokens_at(rest, "{"))
        set_extra(script, link, rest);
    else
        return place.kind != PLACE_CONTAINER && set_property(script, place, link, rest);
    return true;
}

static void run_chain(struct script *script, struct tokens tokens, struct place place)
{
    bool understood = true;
    bool is_first = true;
    struct branch *branch = NULL;
    while (tokens.at < tokens.end && tokens.at->kind != TOKEN_SYMBOL) {
        const struct link link = take_link(&tokens);
        const bool is_local =
            table_get(script->scope, link.name->text) != table_get(script->extras, link.name->text);
        if ((is_first && is_local && !place.dimension && set_variable(script, link, tokens)) ||
            run_ending(script, place, link, tokens) ||
            (is_first && set_variable(script, link, tokens))) {
            tokens.at = tokens.end;
            break;
        }
        if (!enter(script, &place, link)) {
            run_foreign(script, link.arguments, place);
            understood = false;
            branch = branch ? branch : branch_begin(script->tracer);
            if (!place.dimension)
                place = (struct place){PLACE_FOREIGN, .tool = ""};
        }
        is_first = false;
        if (!tokens_accept(&tokens, ". ?."))
            break;
    }
    if (branch) {
        branch_end(branch);
        branch_join(branch, NULL);
    }
    if (understood && tokens_at(tokens, "{"))
        run_block(script, tokens_step(&tokens), place);
    run_foreign(script, tokens, place);
}

/* def x = 1, String x = "", val x: Int by extra(1), and val profile by creating { }. */
static bool run_declaration(struct script *script, struct tokens tokens, struct place place)
{
    const struct token *first = tokens.at;
    const bool has_keyword = tokens_at(tokens, "def val var final const private static");
    const struct token *name = NULL;
    while (tokens_at_name(tokens) && !tokens_at(tokens, "by")) {
        name = tokens.at++;
        tokens_skip_generics(&tokens);
    }
    while (has_keyword && tokens.at < tokens.end && !tokens_at(tokens, "= by ("))
        tokens_step(&tokens);
    if (!name || name == first ||
        !(tokens_at(tokens, "= by") || (has_keyword && tokens.at == tokens.end)))
        return false;
    script->setting = name->text;
    const bool delegated = tokens_accept(&tokens, "by");
    if (delegated && place.kind == PLACE_CONTAINER) {
        tokens_step(&tokens);
        run_block(script, tokens_step(&tokens),
                  inside(gradle_member(script, place.container, name->text, name->origin)));
    } else if (delegated && tokens_accept(&tokens, "extra") && tokens.at < tokens.end) {
        table_set(script->extras, name->text, gradle_evaluate(script, tokens_step(&tokens)));
    } else if (!delegated) {
        tokens_accept(&tokens, "=");
        table_set(script->scope, name->text, gradle_evaluate(script, tokens));
        run_foreign(script, tokens, place);
    }
    return true;
}

static bool continues(const struct token *token)
{
    const struct tokens previous = {token - 1, token};
    return !token->starts_line ||
           tokens_at((struct tokens){token, token + 1}, ". ?. ? : ?: && || { else") ||
           tokens_at(previous, ", + = += -= << && || ? : ?: . else");
}

/* A block in braces, or one statement. */
static struct tokens take_statement(struct tokens *tokens, bool may_be_block)
{
    if (may_be_block && tokens_at(*tokens, "{"))
        return tokens_step(tokens);
    const struct token *first = tokens->at;
    do {
        if (tokens_accept(tokens, "if"))
            tokens_step(tokens);
        tokens_step(tokens);
    } while (tokens->at < tokens->end && !tokens_at(*tokens, may_be_block ? "; else" : "; ->") &&
             continues(tokens->at));
    return (struct tokens){first, tokens->at};
}

static void run_if(struct script *script, struct tokens tokens, struct place place)
{
    const enum truth truth = gradle_truth(gradle_evaluate(script, tokens_step(&tokens)));
    const struct tokens yes = take_statement(&tokens, true);
    tokens_accept(&tokens, "else");
    const struct tokens no = tokens_at(tokens, "{") ? tokens_step(&tokens) : tokens;
    if (truth != TRUTH_MAYBE) {
        run_block(script, truth == TRUTH_YES ? yes : no, place);
        return;
    }
    struct branch *taken = branch_begin(script->tracer);
    run_block(script, yes, place);
    branch_end(taken);
    struct branch *other = branch_begin(script->tracer);
    run_block(script, no, place);
    branch_end(other);
    branch_join(taken, other);
}

static void run_block(struct script *script, struct tokens tokens, struct place place)
{
    struct table *outer = script->scope;
    script->scope = table_new(script->tracer, outer);
    script->depth++;
    while (tokens.at < tokens.end && !script->failed) {
        if (tokens_accept(&tokens, "; ->"))
            continue;
        struct tokens statement = take_statement(&tokens, false);
        const struct location origin = statement.at->origin;
        if (script->depth >= GRADLE_NESTING_LIMIT || ++script->steps > GRADLE_STEP_LIMIT)
            fail(script, origin, "blocks nest too deeply, or repeat without end");
        else if (tokens_accept(&statement, "if"))
            run_if(script, statement, place);
        else if (!run_declaration(script, statement, place))
            (tokens_at(statement, "for while when switch try def fun") ? run_foreign : run_chain)(
                script, statement, place);
        if (script->tracer->exhausted)
            fail(script, origin, "the variables expand without end");
    }
    script->depth--;
    script->scope = outer;
}

void gradle_run_file(struct script *script, const char *path, const char *text, bool is_root)
{
    const struct build_job *job = script->job;
    struct tokens tokens;
    if (!text)
        text = file_read_text(job->arena, path, job->error);
    if (!text || !tokens_read(job->arena, DIALECT_GRADLE, (struct location){path, 1}, text, &tokens,
                              job->error)) {
        script->failed = true;
        return;
    }
    script->steps += GRADLE_STEP_LIMIT / 1000;
    VECTOR_PUSH(script->arena, &script->open_files, path);
    run_block(script, tokens,
              (struct place){is_root ? PLACE_ROOT_PROJECT : PLACE_PROJECT, .tool = ""});
    script->open_files.count--;
}

void gradle_run_plugin(struct script *script, const char *path)
{
    struct arena *arena = script->job->arena;
    const struct location start = {path, 1};
    struct error ignored;
    struct tokens tokens;
    const char *text = file_read_text(arena, path, &ignored);
    if (text && tokens_read(arena, DIALECT_GRADLE, start, text, &tokens, &ignored))
        run_possibly(script, tokens, (struct place){PLACE_FOREIGN, .tool = ""});
    else
        script->unread_flags = gradle_text(script, start, path_base(path), FLAG_UNRESOLVED);
}
