/* Building the workload with the compiler that the user names. */
#include <libiberty/libiberty.h>

#include "device/session.h"

/*
 * These come last, and leave frames as they are. The sampler loads the library by itself, without
 * a C library or thread-local storage.
 */
static const char *const own_flags[] = {
    "-w",        "-fPIC",       "-fno-stack-protector",       "-shared",
    "-nostdlib", "-Wl,-e,main", "-Wl,-z,max-page-size=65536",
};

static void add_command_line(struct arena *arena, const char *line, string_list *arguments)
{
    char **words = buildargv(line);
    for (char **word = words; word && *word; word++) {
        if (**word)
            VECTOR_PUSH(arena, arguments, arena_string(arena, *word));
    }
    freeargv(words);
}

/*
 * A build file is an input, so it may shape the code and do nothing else: not load a plugin, choose
 * a program, or name a file.
 */
static bool shapes_code(const char *flag)
{
    static const char *const kinds[] = {"-O", "-f", "-m", "-g", "--target="};
    static const char *const unsafe[] = {"/",       "plugin",   "-fuse-ld", "-mllvm", "-fmodule",
                                         "-fdump-", "-profile", "-gcc-",    "-gen-",  "-file",
                                         "-fopt-",  "-fdebug-", "-fproc-",  "-ftime-"};
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        known |= string_starts_with(flag, kinds[i]);
    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        known &= !strstr(flag, unsafe[i]);
    return known;
}

static void add_unit_flags(struct arena *arena, const struct build_unit *unit,
                           string_list *arguments)
{
    const char *previous = "";
    VECTOR_EACH(flag, &unit->flags) {
        const bool is_value =
            string_starts_with(previous, "-X") || string_equal(previous, "-mllvm");
        const char *text = string_equal(previous, "-target")
                               ? arena_format(arena, "--target=%s", flag->text)
                               : flag->text;
        if (flag->source <= FLAG_DEFAULT && !is_value && shapes_code(text))
            VECTOR_PUSH(arena, arguments, text);
        previous = flag->text;
    }
}

static const struct build_unit *largest_unit(const struct build_module *module)
{
    const struct build_unit *largest = NULL;
    VECTOR_EACH(unit, &module->units) {
        if (!largest || unit->source_count > largest->source_count)
            largest = unit;
    }
    return largest;
}

static const struct build_module *find_module(const struct session *session,
                                              const struct build *build, struct error *error)
{
    const char *name = session->options->module;
    VECTOR_EACH(machine, &session->machines) {
        VECTOR_EACH(module, &build->modules) {
            if ((string_equal(module->name, name) || string_equal(module->output, name)) &&
                (module->abi == ABI_ANY || module->abi == (*machine)->abi) && module->units.count)
                return module;
        }
    }
    SCOPED_TEXT(names);
    VECTOR_EACH(module, &build->modules)
        text_format(&names, "%s%s (%s)", names.length ? ", " : "", module->name,
                    abi_names[module->abi]);
    error_set(error, "no module %s is built for an ABI of this device; there are: %s", name,
              names.length ? text_string(&names) : "none");
    return NULL;
}

static bool add_module_flags(struct session *session, string_list *arguments, struct error *error)
{
    const struct audit_options *audit = session->options->audit;
    const struct build_options options = {audit->abis, audit->variant, audit->min_sdk};
    struct build build = {0};
    VECTOR_EACH(path, &audit->inputs) {
        if (!build_read(session->arena, *path, &options, &build, error))
            return false;
    }
    const struct build_module *module = find_module(session, &build, error);
    if (!module)
        return false;
    session->module_abi = module->abi;
    add_unit_flags(session->arena, largest_unit(module), arguments);
    return true;
}

static bool is_cplusplus(const string_list *arguments)
{
    VECTOR_EACH(argument, arguments) {
        if (string_starts_with(*argument, "-std=") && strstr(*argument, "++"))
            return true;
    }
    return false;
}

const char *compile_workload(struct session *session, struct error *error)
{
    struct arena *arena = session->arena;
    string_list arguments = {0};
    add_command_line(arena, session->options->compiler, &arguments);
    if (arguments.count == 0 || arguments.items[0][0] == '-') {
        error_set(error, "--cc names no compiler: put it first, as in --cc 'clang -O2'");
        return NULL;
    }
    if (session->options->module && !add_module_flags(session, &arguments, error))
        return NULL;
    session->result->subject = session_command_line(session, &arguments);

    const char *source =
        link_stage(&session->link, is_cplusplus(&arguments) ? "chain.cc" : "chain.c",
                   payload_find("chain.c"), error);
    const char *library = path_join(arena, session->link.host_directory, "libworkload.so");
    if (!source)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(own_flags); i++)
        VECTOR_PUSH(arena, &arguments, own_flags[i]);
    VECTOR_PUSH(arena, &arguments, source);
    VECTOR_PUSH(arena, &arguments, "-o");
    VECTOR_PUSH(arena, &arguments, library);

    /* A compiler that is ended early leaves its files, so they go where ours do. */
    const struct process_request request = {.arguments = &arguments,
                                            .silence_seconds = session->options->timeout_seconds,
                                            .interrupted = session->options->interrupted,
                                            .temporary_directory = session->link.host_directory};
    struct process_result result;
    if (!process_run(arena, &request, &result, error) || !session_goes_on(session, error))
        return NULL;
    if (process_succeeded(&result) && file_is_regular(library))
        return library;
    error_set(error, "%s did not build the workload: %s", arguments.items[0],
              result.ending == PROCESS_SILENT ? "it took too long"
                                              : link_complaint(arena, &result));
    return NULL;
}
