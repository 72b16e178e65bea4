/*
 * Excuses the toolchain's start-up, shut-down and abort code. Every library has some without frame
 * records or tables, and no stack of interest passes through it.
 */
#include "analysis/library/survey.h"

/* A larger function is the user's, whatever points to it. */
#define START_UP_SIZE 192
/* The NDK's crtbegin_so.o: up to this many functions, each of at most that size. */
#define CRT_FUNCTIONS 8
#define CRT_FUNCTION_SIZE 64
#define TERMINATE_STUB_SIZE 40
#define FINI_ARRAY_LIMIT 8

struct search {
    const struct binary *binary;
    struct listed_function *functions;
    size_t count;
    struct range fini_array;
};

static bool has_start_up_name(const char *name)
{
    static const char *const names[] = {
        "_init",
        "_fini",
        "_start",
        "_start_main",
        "__on_dlclose",
        "__on_dlclose_late",
        "atexit",
        "__atexit_handler_wrapper",
        "pthread_atfork",
        "__stack_chk_fail_local",
        "__gmon_start__",
        "__do_global_dtors_aux",
        "__do_global_ctors_aux",
        "frame_dummy",
        "register_tm_clones",
        "deregister_tm_clones",
        "call_weak_fn",
        "__libc_csu_init",
        "__libc_csu_fini",
        "__clang_call_terminate",
        "init_have_lse_atomics",
        "init_cpu_features",
        "__init_cpu_features",
        "__init_cpu_features_resolver",
        "__init_cpu_features_constructor",
        "__cpu_indicator_init",
        "emutls_init",
        "emutls_key_destructor",
        "__emutls_unregister_key",
    };
    if (name[0] == '_' && name[1] == 'Z')
        return name[2] == 'S' && string_equal(name, "_ZSt9terminatev");
    return TERM_FIND(names, name) >= 0;
}

/* __clang_call_terminate without its name: two calls in a few bytes, and no return. */
static bool is_terminate_stub(const struct binary *binary, const struct function *function)
{
    struct call_site call;
    return function->role == ROLE_CALLING && function->layout == LAYOUT_NONE &&
           function->size <= TERMINATE_STUB_SIZE &&
           code_call_before(binary->code, function->address + function->size, &call);
}

/* `count` if no function starts there. */
static size_t index_at(const struct search *search, uint64_t address)
{
    address &= ~(uint64_t)abi_is_arm32(search->binary->image->abi);
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (search->functions[middle].code.address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < search->count && search->functions[low].code.address == address ? low
                                                                                 : search->count;
}

/* The C runtime's object starts with a destructor, and its other stubs follow that. */
static void excuse_destructor(const struct search *search, uint64_t address)
{
    const size_t first = index_at(search, address);
    for (size_t i = first; i < LESSER(search->count, first + CRT_FUNCTIONS); i++) {
        struct listed_function *function = &search->functions[i];
        if (function->code.size > (i == first ? START_UP_SIZE : CRT_FUNCTION_SIZE) ||
            (function->code.name && !function->excused))
            break;
        function->excused = true;
    }
}

static void visit_relocation(void *context, const struct relocation *relocation)
{
    const struct search *search = context;
    if (relocation->is_relative && relocation->address >= search->fini_array.start &&
        relocation->address < search->fini_array.end)
        excuse_destructor(search, (uint64_t)relocation->addend);
}

static void excuse_by_tags(struct search *search)
{
    static const int64_t tags[] = {DT_INIT, DT_FINI};
    const struct image *image = search->binary->image;
    uint64_t address = 0;
    uint64_t size = 0;
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const size_t found = image_dynamic_value(image, tags[i], &address)
                                 ? index_at(search, address)
                                 : search->count;
        if (found < search->count && search->functions[found].code.size <= START_UP_SIZE)
            search->functions[found].excused = true;
    }
    if (!image_dynamic_value(image, DT_FINI_ARRAY, &address) ||
        !image_dynamic_value(image, DT_FINI_ARRAYSZ, &size))
        return;
    search->fini_array =
        (struct range){address, address + LESSER(size, FINI_ARRAY_LIMIT * sizeof(uint64_t))};
    image_each_relocation(image, visit_relocation, search);
}

void start_up_excuse(const struct binary *binary, struct listed_function *functions, size_t count)
{
    bool any_unnamed = false;
    for (size_t i = 0; i < count; i++) {
        const struct function *code = &functions[i].code;
        any_unnamed = any_unnamed || (!code->name && code->role == ROLE_CALLING);
        functions[i].excused = code->outermost || (code->name ? has_start_up_name(code->name)
                                                              : is_terminate_stub(binary, code));
    }
    if (any_unnamed)
        excuse_by_tags(&(struct search){binary, functions, count});
}
