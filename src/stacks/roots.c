#include "stacks/roots.h"

#include "stacks/flow.h"

enum {
    ARGUMENT_DISTANCE_LIMIT = 128,
    CONTEXT_STARTER_SIZE_LIMIT = 64,
    LEAST_WORKER_ENDS = 10, /* fewer stacks could end in one place by chance */
};

bool root_has_name(const char *symbol)
{
    static const char *const names[] = {
        "main",
        "_start",
        /* bionic */
        "_start_main",
        "__libc_init",
        "__linker_init",
        "__start_thread",
        "__bionic_clone",
        "_ZL15__pthread_startPv",
        "__pthread_start",
        "__pthread_start(void*)",
        /* glibc and musl */
        "__libc_start_main",
        "__libc_start_main_impl",
        "__libc_start_call_main",
        "libc_start_main_stage2",
        "_dl_start",
        "_dl_start_user",
        "start_thread",
        "thread_start",
        "__start_context",
        "__startcontext",
        "__clone",
        "__clone3",
        "clone3",
        "__GI___clone",
        "__GI___clone3",
        /* other runtimes */
        "execute_native_thread_routine",
        "runtime.goexit",
        "runtime.goexit.abi0",
        "runtime.mstart",
        "runtime.mstart.abi0",
    };
    /* Android's linker prefixes its own symbols, and perf appends their versions. */
    const char *name = string_starts_with(symbol, "__dl_") ? symbol + strlen("__dl_") : symbol;
    const size_t length = strcspn(name, "@");
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (strncmp(name, names[index], length) == 0 && !names[index][length])
            return !string_equal(name + length, "@plt");
    return false;
}

/* Some linkers point a library's entry at whichever function comes first. */
static bool is_program(const struct module *module)
{
    const struct image *image = module->binary->image;
    return image->kind == IMAGE_EXECUTABLE || image_segment(image, PT_INTERP) ||
           string_starts_with(module->name, "ld-") || string_starts_with(module->name, "linker");
}

static const struct function *entry_function(const struct module *module)
{
    const struct binary *binary = module->binary;
    return is_program(module) ? code_map_find(binary->code, binary->image->entry) : NULL;
}

bool root_is_entry(const struct module *module, const struct function *function)
{
    return function == entry_function(module);
}

bool root_is_c_library(const struct module *module)
{
    static const char *const names[] = {"libc.so", "libc-", "libpthread", "ld-musl-"};
    return string_starts_with_any(module->name, names, COUNT_OF(names));
}

/* What calls main or a thread's routine has no name in a stripped C library. It ends the thread. */
static bool is_unnamed_starter(struct grader *grader, const struct site *site)
{
    struct place *place = site->place;
    if (place->symbol || !place->function || !site->follows_call || site->call.is_direct ||
        !(root_is_c_library(place->module) || !place->module->binary->image->needed.count))
        return false;
    const struct outline *outline = place_outline(grader, place);
    return outline->calls_kernel && !outline->returns;
}

bool root_starts_context(struct grader *grader, struct place *place)
{
    if (place->symbol)
        return string_equal(place->symbol, "__start_context") ||
               string_equal(place->symbol, "__startcontext");
    return root_is_c_library(place->module) &&
           place->function->size <= CONTEXT_STARTER_SIZE_LIMIT &&
           place->function->role == ROLE_CALLING && !place_outline(grader, place)->returns;
}

bool root_is_at(struct grader *grader, struct site *site)
{
    return site->place->is_root ||
           (site->kind == SITE_CODE &&
            (unwind_plan_outlook(site_plan(grader, site)) == UNWIND_OUTERMOST ||
             is_unnamed_starter(grader, site)));
}

/* The function whose address is made last before `call`, and so is its argument; or NULL. */
static const struct function_pointer *argument_of(const struct outline *outline, uint64_t call)
{
    const struct function_pointer *last = LAST_UP_TO_ADDRESS(&outline->pointers, call);
    return last && call - last->made_at < ARGUMENT_DISTANCE_LIMIT ? last : NULL;
}

static const struct outline *outline_of(struct grader *grader, struct module *module,
                                        const struct function *function)
{
    return place_outline(grader, place_of_function(grader, module, function));
}

/* The entry point hands main to the C library. */
static bool is_main(struct grader *grader, const struct place *place)
{
    const struct function *entry = entry_function(place->module);
    const struct outline *start = entry ? outline_of(grader, place->module, entry) : NULL;
    const struct function_pointer *argument =
        start && !start->returns ? argument_of(start, entry->address + entry->size) : NULL;
    return argument && argument->target == place->function->address;
}

static bool imports(const struct image *image, const char *name)
{
    for (size_t index = 0; index < image_symbol_count(image, SYMBOLS_DYNAMIC); index++) {
        const struct symbol symbol = image_symbol(image, SYMBOLS_DYNAMIC, index);
        if (!symbol.defined && string_equal(symbol.name, name))
            return true;
    }
    return false;
}

/* This reads all of the module's code, so it is left until a thread's stack needs it. */
static const struct map *find_thread_routines(struct grader *grader, struct module *module)
{
    struct map *routines = ARENA_NEW(grader->arena, struct map);
    const struct binary *binary = module->binary;
    if (!imports(binary->image, "pthread_create"))
        return routines;
    const named_call_list calls = code_find_calls(grader->arena, binary->code, "pthread_create");
    VECTOR_EACH(call, &calls) {
        const struct function_pointer *routine =
            call->caller ? argument_of(outline_of(grader, module, call->caller), call->address)
                         : NULL;
        if (routine)
            map_enter(grader->arena, routines, &routine->target, sizeof routine->target)->value =
                routines;
    }
    return routines;
}

/*
 * Without the runtime library at hand: the one return address in it at which nearly all stacks of
 * other threads end, and none of the first thread's.
 */
static bool ends_all_workers(const struct site *site)
{
    const struct module *module = site->place->module;
    return !site->is_exact && !site->place->symbol && !site->ends_main_thread &&
           (root_is_c_library(module) || string_starts_with(module->name, "libstdc++")) &&
           site->worker_ends >=
               GREATER(module->worker_ends - module->worker_ends / 10, LEAST_WORKER_ENDS);
}

/* What the templates of std::thread and std::async call the user's function from. */
static bool starts_cxx_thread(const char *symbol, bool is_worker)
{
    return (strstr(symbol, "_State_impl") && strstr(symbol, "_M_run")) ||
           strstr(symbol, "__thread_proxy") ||
           (is_worker && strstr(symbol, "_Task_setter") && strstr(symbol, "_Invoker"));
}

static bool holds_text(struct bytes bytes, const char *text)
{
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

bool root_runs_async_task(const struct site *site, const struct site *below)
{
    struct module *module = below->place->module;
    if (!site->place->symbol || !strstr(site->place->symbol, "pthread_once") ||
        below->place->symbol || !below->follows_call || below->call.is_direct || below->call.import)
        return false;
    if (!module->was_searched_for_async) {
        const struct section *data = image_section(module->binary->image, ".rodata");
        module->was_searched_for_async = true;
        module->has_only_async_tasks = data && holds_text(data->content, "_Async_state_impl") &&
                                       !holds_text(data->content, "11_Task_state");
    }
    return module->has_only_async_tasks;
}

bool root_is_plumbing(const struct place *place)
{
    return !place->module || place->module->is_system ||
           (place->symbol &&
            (strstr(place->symbol, "__future_base") || strstr(place->symbol, "call_once")));
}

bool root_is_start_routine(struct grader *grader, const struct site *site, bool is_worker)
{
    struct module *module = site->place->module;
    const struct function *function = site->place->function;
    const char *symbol = site->place->symbol;
    if (symbol && starts_cxx_thread(symbol, is_worker))
        return true;
    /* Text can lead to a module's binary only after some of its sites were made without it. */
    if (!function)
        return module && is_worker && ends_all_workers(site);
    if (is_main(grader, site->place))
        return true;
    if (!is_worker)
        return false;
    if (!module->thread_routines)
        module->thread_routines = find_thread_routines(grader, module);
    return map_find(module->thread_routines, &function->address, sizeof function->address) != NULL;
}

bool root_calls(struct grader *grader, const struct place *leaf)
{
    const struct function *entry = entry_function(leaf->module);
    if (!entry)
        entry = code_map_find(leaf->module->binary->code, leaf->module->binary->image->entry);
    struct place *root = entry ? place_of_function(grader, leaf->module, entry) : NULL;
    return root && root->is_root && flow_calls(grader, root, leaf) == LINK_DIRECT;
}
