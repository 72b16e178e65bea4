#include "analysis/library/survey.h"

/* The C runtime's own stubs in an otherwise empty library take up to about this much. */
#define EMPTY_LIBRARY_SIZE 512
/* Leaves of fewer bytes in all cannot hold a loop that is worth profiling. */
#define TRIVIAL_CODE_SIZE 128

string_list *survey_list(const struct survey *survey)
{
    return ARENA_NEW(survey->arena, string_list);
}

struct listed_function survey_keep(const struct survey *survey, struct map *sources,
                                   const struct listed_function *function)
{
    struct listed_function kept = *function;
    kept.code.name = arena_string(survey->arena, function->code.name);
    if (function->source) {
        struct map_entry *entry =
            map_enter(survey->scratch, sources, function->source, strlen(function->source));
        if (!entry->value)
            entry->value = arena_string(survey->arena, function->source);
        kept.source = entry->value;
    }
    return kept;
}

static struct surveyed_file survey_file(struct arena *scratch, const struct binary *binary)
{
    struct surveyed_file file = {.binary = binary};
    file.own_debug = debug_info_read(scratch, binary->image, binary->member->path);
    file.best_debug = file.own_debug;
    if (binary->names) {
        const struct debug_info *other =
            debug_info_read(scratch, binary->names, binary->symbols.path);
        if (range_list_size(&other->with_lines) >= range_list_size(&file.own_debug->with_lines))
            file.best_debug = other;
    }
    return file;
}

static void open_files(struct survey *survey, const struct member *members, size_t count,
                       string_list *problems)
{
    for (size_t i = 0; i < count; i++) {
        struct error error;
        const struct binary *binary =
            binary_open(survey->scratch, &members[i], survey->audit->symbols, &error);
        const enum abi first = survey->files.count ? survey->files.items[0].binary->image->abi : 0;
        if (binary && first && binary->image->abi != first &&
            !(abi_is_arm32(first) && abi_is_arm32(binary->image->abi))) {
            error_set(&error, "%s: is for %s, but the archive's first object is for %s",
                      members[i].path, abi_names[binary->image->abi], abi_names[first]);
            binary = NULL;
        }
        if (binary)
            VECTOR_PUSH(survey->scratch, &survey->files, survey_file(survey->scratch, binary));
        else
            VECTOR_PUSH(survey->arena, problems, arena_string(survey->arena, error.message));
    }
}

static void list_functions(struct survey *survey, const struct surveyed_file *file)
{
    const struct binary *binary = file->binary;
    const range_list cover = tables_cover(survey->scratch, binary->tables, ~0U);
    const char *object = binary->member->archive ? binary->member->name : NULL;
    struct listed_function *listed = survey->functions + survey->function_count;
    size_t count = 0;
    size_t next = 0;
    VECTOR_EACH(function, &binary->code->functions) {
        if (function->in_plt)
            continue;
        const struct compile_unit *unit = debug_info_unit_at(file->best_debug, function->address);
        listed[count++] = (struct listed_function){
            .code = *function,
            .source = unit && *unit->name ? unit->name : object,
            .has_table = 2 * cover_of_function(&cover, &next, function) >= function->size,
        };
    }
    runtime_mark(survey, listed, count);
    start_up_excuse(binary, listed, count);
    survey->function_count += count;
}

static bool exports_a_function(const struct image *image)
{
    const size_t count = image_symbol_count(image, SYMBOLS_DYNAMIC);
    for (size_t i = 0; i < count; i++) {
        const struct symbol symbol = image_symbol(image, SYMBOLS_DYNAMIC, i);
        if (symbol.defined && symbol.type == STT_FUNC)
            return true;
    }
    return false;
}

static bool is_worth_sampling(const struct survey *survey, uint64_t code_size)
{
    const struct image *image = survey->files.items[0].binary->image;
    if (code_size >= EMPTY_LIBRARY_SIZE && !image->code.items[0].may_hold_data)
        return true;
    uint64_t size = 0;
    bool calls = false;
    for (size_t i = 0; i < survey->function_count; i++) {
        const struct listed_function *function = &survey->functions[i];
        size += function->excused ? 0 : function->code.size;
        calls = calls || (!function->excused && function->code.role == ROLE_CALLING);
    }
    if (image->kind == IMAGE_SHARED_LIBRARY && size < EMPTY_LIBRARY_SIZE &&
        !exports_a_function(image))
        return false;
    return calls || size >= TRIVIAL_CODE_SIZE;
}

static void measure_code(const struct survey *survey)
{
    uint64_t size = 0;
    uint64_t unexplained = 0;
    VECTOR_EACH(file, &survey->files) {
        const struct code_map *code = file->binary->code;
        const struct image *image = file->binary->image;
        size += code->code_size;
        /* Without section headers, what is no function may well be data. */
        const bool mixed = image->code.count && image->code.items[0].may_hold_data;
        if (!mixed || code->function_size == 0)
            unexplained += code->code_size - LESSER(code->function_size, code->code_size);
    }
    facts_set_count(survey->facts, FACT_CODE_SIZE, size);
    facts_set_count(survey->facts, FACT_CODE_FUNCTIONS, survey->function_count);
    facts_set_count(survey->facts, FACT_CODE_UNEXPLAINED, unexplained);
    facts_set_share(survey->facts, FACT_CODE_UNEXPLAINED_PERCENT, unexplained, size);
    survey->library->worth_sampling = survey->files.items[0].binary->image->code.count == 0
                                          ? survey->function_count > 0
                                          : is_worth_sampling(survey, size);
}

static void identify(const struct survey *survey)
{
    static const char *const kinds[] = {"library", "executable", "object"};
    const struct binary *binary = survey->files.items[0].binary;
    const struct member *member = binary->member;
    const struct image *image = binary->image;
    struct library *library = survey->library;
    const char *path = member->archive ? member->archive : member->path;
    *library = (struct library){
        .member = member,
        .path = path,
        .name = path_base(path),
        .abi = image->abi,
        .kind = image->kind,
        .frame_share = -1,
        .thumb_share = -1,
        .unwind_share = -1,
        .frame_cover = -1,
        .table_cover = -1,
        .worth_sampling = true,
    };
    facts_set_text(survey->facts, FACT_PATH, library->path);
    facts_set_text(survey->facts, FACT_NAME, library->name);
    facts_set_text(survey->facts, FACT_ABI, abi_names[image->abi]);
    facts_set_flag(survey->facts, FACT_ARM32, abi_is_arm32(image->abi));
    facts_set_text(survey->facts, FACT_KIND, member->archive ? "archive" : kinds[image->kind]);
    facts_set_flag(survey->facts, FACT_DEBUG_ONLY, image->is_debug_only);
    facts_set_flag(survey->facts, FACT_PREBUILT, runtime_is_library(library->name));
}

static void measure_functions(struct survey *survey)
{
    size_t total = 0;
    VECTOR_EACH(file, &survey->files)
        total += file->binary->code->functions.count;
    survey->functions = ARENA_ARRAY(survey->scratch, struct listed_function, total);
    VECTOR_EACH(file, &survey->files)
        list_functions(survey, file);

    measure_code(survey);
    measure_frames(survey);
    measure_tables(survey);
    measure_offences(survey);
    measure_gprof(survey);

    struct map sources = {0};
    for (size_t i = 0; survey->audit->options->keep_functions && i < survey->function_count; i++)
        VECTOR_PUSH(survey->arena, &survey->library->functions,
                    survey_keep(survey, &sources, &survey->functions[i]));
}

struct library *library_measure(struct arena *arena, const struct audit *audit,
                                const struct member *members, size_t count, string_list *problems)
{
    SCOPED_ARENA(scratch);
    struct survey survey = {.scratch = scratch, .arena = arena, .audit = audit};
    open_files(&survey, members, count, problems);
    if (survey.files.count == 0)
        return NULL;
    const struct image *image = survey.files.items[0].binary->image;
    if (audit->options->abis && !(audit->options->abis & TERM_BIT(image->abi)))
        return NULL;

    survey.library = ARENA_NEW(arena, struct library);
    survey.facts = &survey.library->facts;
    identify(&survey);
    measure_loading(&survey);
    measure_compilers(&survey);
    if (image->abi != ABI_OTHER && !image->is_debug_only)
        measure_functions(&survey);
    measure_debug_info(&survey);
    return survey.library;
}
