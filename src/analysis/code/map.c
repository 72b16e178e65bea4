#include "analysis/code/examine.h"
#include "analysis/code/sweep.h"

/* The functions that one thread takes at a time. */
#define BATCH_FUNCTIONS 1024
/* How many functions ahead their code and names are asked into the cache. */
#define PREFETCH_DISTANCE 8
#define NOISE_LEAST_FUNCTIONS 4
#define PLT_HEADER_SIZE_LIMIT 32

const char *const function_role_names[ROLE_COUNT] = {
    [ROLE_CALLING] = "calling", [ROLE_LEAF] = "leaf",         [ROLE_TAIL_ONLY] = "tail-only",
    [ROLE_STUB] = "stub",       [ROLE_FRAGMENT] = "fragment",
};

const char *const function_source_names[SOURCE_COUNT] = {
    [SOURCE_SYMBOL] = "symbol",
    [SOURCE_GO_TABLE] = "go-table",
    [SOURCE_UNWIND_ENTRY] = "unwind-entry",
    [SOURCE_CALL_TARGET] = "call-target",
    [SOURCE_POINTER] = "pointer",
    [SOURCE_SWEEP] = "sweep",
};

/* The entry that starts at the reader's place, if one does. On ARM it may begin in Thumb. */
static bool read_plt_entry(const struct linkage *linkage, const struct reader *reader,
                           struct stub *stub, enum encoding *encoding)
{
    *encoding = reader->set->encoding;
    if (stub_read(linkage, reader->address, *encoding, stub) && stub->import)
        return true;
    *encoding = ENCODING_THUMB;
    return reader->set->encoding == ENCODING_ARM &&
           stub_read(linkage, reader->address, *encoding, stub) && stub->import;
}

/* Each entry runs to the next, and the code before the first makes one without a name. */
static void add_plt_entries(struct arena *arena, const struct linkage *linkage,
                            const struct code_region *region, function_list *functions)
{
    struct reader reader = reader_peek(linkage->image, ENCODING_ARM, region->address);
    struct function entry = {
        .address = region->address,
        .role = ROLE_STUB,
        .source = SOURCE_SWEEP,
        .encoding = reader.set->encoding,
        .in_plt = true,
    };
    bool may_start = true;
    while (reader_next(&reader)) {
        struct stub stub;
        enum encoding encoding;
        if (reader.now.operation == OP_PADDING)
            continue;
        if (may_start && read_plt_entry(linkage, &reader, &stub, &encoding)) {
            entry.size = (uint32_t)(reader.address - entry.address);
            if (entry.size)
                VECTOR_PUSH(arena, functions, entry);
            entry.address = reader.address;
            entry.name = stub.import->name;
            entry.encoding = encoding;
            reader_seek(&reader, stub.end);
        } else if (reader.set->alignment == 1) {
            may_start = instruction_ends_flow(&reader.now);
        }
    }
    entry.size = (uint32_t)(reader.range.end - entry.address);
    if (entry.size)
        VECTOR_PUSH(arena, functions, entry);
}

static void prefetch_function(const struct code_map *map, size_t index)
{
    if (index >= map->functions.count)
        return;
    const struct function *function = &map->functions.items[index];
    const struct code_region *region = region_at(map->image, function->address);
    if (region)
        __builtin_prefetch(region->content.data + (function->address - region->address));
}

static void examine_batch(void *context, size_t index)
{
    const struct survey *survey = context;
    const size_t end = LESSER((index + 1) * BATCH_FUNCTIONS, survey->map->functions.count);
    struct literal_pool pool = {0};
    for (size_t i = index * BATCH_FUNCTIONS; i < end; i++) {
        struct function *function = &survey->map->functions.items[i];
        prefetch_function(survey->map, i + PREFETCH_DISTANCE);
        if (!function->in_plt)
            survey->soundness[i] = (uint8_t)examine_function(survey, &pool, function);
    }
}

/* Noise often reads as a short leaf, so where much is unsound only a frame record is believed. */
static void drop_unsound(struct code_map *map, const uint8_t *soundness)
{
    struct function *functions = map->functions.items;
    size_t doubtful = 0;
    size_t kept = 0;
    for (size_t i = 0; i < map->functions.count; i++)
        doubtful += soundness[i] != SOUND;
    const bool is_noise = doubtful >= NOISE_LEAST_FUNCTIONS && doubtful * 5 > map->functions.count;
    for (size_t i = 0; i < map->functions.count; i++) {
        const bool is_proven = functions[i].layout != LAYOUT_NONE || functions[i].in_plt;
        if (is_proven || (!is_noise && soundness[i] != UNSOUND))
            functions[kept++] = functions[i];
    }
    map->functions.count = kept;
}

static void examine_all(struct arena *scratch, struct code_map *map,
                        const struct unwind_tables *tables)
{
    struct survey survey = {map, tables, ARENA_ARRAY(scratch, uint8_t, map->functions.count),
                            .has_hooks = map->linkage->imports_hook};
    for (size_t i = 0; i < map->functions.count; i++) {
        const struct function *function = &map->functions.items[i];
        if (i + PREFETCH_DISTANCE < map->functions.count)
            __builtin_prefetch(function[PREFETCH_DISTANCE].name);
        survey.has_hooks |= name_is_profiling_hook(function->name);
        survey.has_outlined_names |= name_is_outlined(function->name);
    }
    parallel_for((map->functions.count + BATCH_FUNCTIONS - 1) / BATCH_FUNCTIONS, examine_batch,
                 &survey);
    drop_unsound(map, survey.soundness);
}

/* Without section headers, the PLT's lazy-binding code is known only by the entries beside it. */
static void complete_plt(const struct code_map *map)
{
    struct function *functions = map->functions.items;
    for (size_t i = 0; i < map->functions.count; i++) {
        struct function *function = &functions[i];
        /* lld ends .ARM.exidx with an entry for what follows the code, which is the PLT. */
        const bool is_unclaimed =
            function->source == SOURCE_SWEEP ||
            (function->source == SOURCE_UNWIND_ENTRY && map->image->machine == EM_ARM);
        if (function->role != ROLE_TAIL_ONLY || function->name || !is_unclaimed ||
            function->size > PLT_HEADER_SIZE_LIMIT ||
            !region_at(map->image, function->address)->may_hold_data)
            continue;
        if ((i > 0 && functions[i - 1].in_plt && functions[i - 1].size < function->size) ||
            (i + 1 < map->functions.count && functions[i + 1].in_plt)) {
            function->in_plt = true;
            function->role = ROLE_STUB;
        }
    }
}

/* In a segment that holds data as well, only what lies between its functions counts as code. */
static uint64_t region_code_size(const struct code_map *map, const struct code_region *region)
{
    const uint64_t end = region->address + region->content.size;
    const size_t first = FIRST_FROM_ADDRESS(&map->functions, region->address);
    const size_t past = FIRST_FROM_ADDRESS(&map->functions, end);
    if (!region->may_hold_data || first == past)
        return region->content.size;
    return function_range(&map->functions.items[past - 1]).end -
           map->functions.items[first].address;
}

static void add_up(struct code_map *map)
{
    VECTOR_EACH(region, &map->image->code)
        map->code_size += region_code_size(map, region);
    VECTOR_EACH(function, &map->functions) {
        struct stub stub;
        if (!function->in_plt) {
            map->function_size += function->size;
            map->thumb_size += function->encoding == ENCODING_THUMB ? function->size : 0;
            continue;
        }
        map->code_size -= function->size;
        if (!function->name &&
            stub_read(map->linkage, function->address, function->encoding, &stub) && stub.import)
            function->name = stub.import->name;
    }
}

/* The symbols and the relocations are read side by side, each into its own arenas. */
struct groundwork {
    struct code_map *map;
    const struct image *symbols;
    const struct unwind_tables *tables;
    struct arena *arena;
    struct arena *scratch;
    struct arena *linkage_arena;
    struct arena *pointer_arena;
    function_list starts;
    target_list pointers;
};

static void lay_groundwork(void *context, size_t part)
{
    struct groundwork *work = context;
    const struct image *image = work->map->image;
    if (part == 0) {
        work->starts =
            starts_from_tables(work->scratch, work->arena, image, work->symbols, work->tables);
    } else {
        work->map->linkage = linkage_read(work->linkage_arena, image);
        work->pointers = starts_from_pointers(work->pointer_arena, image);
    }
}

struct code_map *code_map_build(struct arena *arena, const struct image *image,
                                const struct image *symbols, const struct unwind_tables *tables)
{
    struct code_map *map = ARENA_NEW(arena, struct code_map);
    map->image = image;
    if (!arch_instruction_set(image->abi, ENCODING_NONE) || image->is_debug_only)
        return map;
    SCOPED_ARENA(scratch);
    struct groundwork work = {map, symbols, tables, arena, scratch, arena_new(), arena_new()};
    arena_adopt(arena, work.linkage_arena);
    arena_adopt(scratch, work.pointer_arena);
    parallel_for(2, lay_groundwork, &work);
    function_list functions = discover_functions(scratch, image, &work.starts, &work.pointers);
    VECTOR_EACH(region, &image->code) {
        if (region->is_plt)
            add_plt_entries(scratch, map->linkage, region, &functions);
    }
    SORT_BY_ADDRESS(&functions);
    map->functions.count = map->functions.capacity = functions.count;
    if (functions.count)
        map->functions.items =
            arena_copy(arena, functions.items, functions.count * sizeof *functions.items);
    examine_all(scratch, map, tables);
    complete_plt(map);
    add_up(map);
    return map;
}

const struct function *code_map_find(const struct code_map *map, uint64_t address)
{
    const size_t after = FIRST_FROM_ADDRESS(&map->functions, address + 1);
    const struct function *function = after ? &map->functions.items[after - 1] : NULL;
    return function && address - function->address < function->size ? function : NULL;
}
