/* Turns the addresses and names of frames into sites, each made once. */
#include "stacks/roots.h"

enum {
    SITE_CACHE_BITS = 15,
    ARM64_TAG_SHIFT = 56
};

/* Sets `is_new` if the site has yet to be filled in. `owner` is its module or its place. */
static struct site *enter_site(struct grader *grader, enum site_kind kind, const void *owner,
                               uint64_t address, bool is_exact, bool *is_new)
{
    const uint64_t key[] = {(uintptr_t)owner, address, 2U * kind + is_exact};
    struct map_entry *entry = map_enter(grader->arena, &grader->sites, key, sizeof key);
    *is_new = !entry->value;
    if (*is_new) {
        struct site *site = entry->value = ARENA_NEW(grader->arena, struct site);
        *site = (struct site){.id = (uint32_t)grader->sites_by_id.count,
                              .kind = kind,
                              .address = address,
                              .is_exact = is_exact};
        VECTOR_PUSH(grader->arena, &grader->sites_by_id, site);
    }
    return entry->value;
}

static bool is_trampoline_name(const char *symbol)
{
    return symbol && (string_ends_with(symbol, "sigreturn") || string_equal(symbol, "__restore") ||
                      string_equal(symbol, "__restore_rt") ||
                      string_starts_with(symbol, "__default_rt_sa_restorer") ||
                      string_starts_with(symbol, "__default_sa_restorer"));
}

/* `address` only tells sites apart. */
static struct site *site_in_place(struct grader *grader, enum site_kind kind, struct place *place,
                                  uint64_t address, bool is_exact)
{
    bool is_new = false;
    struct site *site = enter_site(grader, kind, place, address, is_exact, &is_new);
    site->place = place;
    site->is_signal_return = is_trampoline_name(place->symbol);
    return site;
}

static struct site *false_site(struct grader *grader, enum site_kind kind, bool is_exact)
{
    return site_in_place(grader, kind, place_of_name(grader, NULL, NULL), 0, is_exact);
}

static uint64_t instruction_address(const struct image *image, uint64_t address, bool is_exact)
{
    return (address & ~(uint64_t)abi_is_arm32(image->abi)) - !is_exact;
}

uint64_t site_instruction(const struct site *site)
{
    return instruction_address(site->place->module->binary->image, site->address, site->is_exact);
}

static struct place *context_starter_at(struct grader *grader, struct module *module,
                                        uint64_t address, unsigned slack)
{
    const struct code_map *code = module->binary->code;
    address = instruction_address(code->image, address, true);
    const struct function *function = code_map_find(code, address + slack);
    if (!function || function->address < address)
        return NULL;
    struct place *place = place_of_function(grader, module, function);
    return root_starts_context(grader, place) ? place : NULL;
}

/* `symbol` is the recorder's name for it, which serves where the binary has none. */
static struct site *code_site(struct grader *grader, struct module *module, uint64_t address,
                              bool is_exact, unsigned slack, const char *symbol)
{
    const struct code_map *code = module->binary->code;
    const uint64_t instruction = instruction_address(code->image, address, is_exact);
    if (!image_code_at(code->image, instruction) && !image_code_at(code->image, address))
        return false_site(grader, SITE_UNMAPPED, is_exact);
    bool is_new = false;
    struct site *site = enter_site(grader, SITE_CODE, module, address, is_exact, &is_new);
    if (!is_new)
        return site;
    for (unsigned step = 0; step <= slack && !site->follows_call; step++) {
        site->follows_call = !is_exact && code_call_before(code, address + step, &site->call);
        site->is_moved_back = site->follows_call && step > 0;
        site->is_signal_return |= code_is_signal_return(code, address + step);
    }
    if (!is_exact && !site->follows_call && !site->is_signal_return)
        site->place = context_starter_at(grader, module, address, slack);
    if (site->place) {
        site->place->is_root = site->starts_context = true;
        return site;
    }
    const struct function *function =
        code_map_find(code, site->is_signal_return && !site->follows_call ? address : instruction);
    site->place = function ? place_of_function(grader, module, function)
                           : place_of_name(grader, module, symbol);
    if (symbol && function && !function->in_plt && !site->place->symbol)
        place_set_name(grader, site->place, arena_string(grader->arena, symbol));
    return site;
}

static bool is_managed(const struct mapped_file *file)
{
    return file->kind != MAPPED_NATIVE && file->kind != MAPPED_VDSO;
}

static bool can_examine(const struct module *module)
{
    return module->binary && module->binary->image->abi != ABI_OTHER;
}

static struct site *opaque_site(struct grader *grader, struct module *module, const char *symbol,
                                uint64_t offset, bool is_exact)
{
    const bool managed = module && is_managed(module->file);
    /* Only the return sites of system libraries are told apart: one of them starts threads. */
    const bool is_distinct = module && module->is_system && !managed && !is_exact && !symbol;
    return site_in_place(grader, managed ? SITE_MANAGED : SITE_OPAQUE,
                         place_of_name(grader, module, symbol), is_distinct ? offset : 0, is_exact);
}

static bool holds_code(const struct mapping *mapping)
{
    if (!mapping)
        return false;
    const struct mapped_file *file = mapping->file;
    if (string_starts_with(file->path, "[stack") || string_equal(file->path, "[heap]"))
        return false;
    return mapping->executable || file->kind == MAPPED_JAVA || file->kind == MAPPED_JIT;
}

static bool is_signed(const struct grader *grader, const struct sample *sample, uint64_t address)
{
    static const unsigned address_sizes[] = {39, 42, 47, 48, 52, ARM64_TAG_SHIFT};
    if (sample->abi != ABI_ARM64)
        return false;
    const uint64_t signature = grader->recording->authentication_mask;
    for (size_t index = 0; index < COUNT_OF(address_sizes); index++) {
        const uint64_t kept = ((UINT64_C(1) << address_sizes[index]) - 1) & ~signature;
        if (holds_code(address_space_find(sample->space, address & kept)))
            return true;
    }
    return false;
}

static struct site *resolve(struct grader *grader, const struct sample *sample, uint64_t address,
                            bool is_exact)
{
    const struct mapping *mapping = address_space_find(sample->space, address);
    if (!address)
        return false_site(grader, SITE_ZERO, is_exact);
    if (!holds_code(mapping))
        return false_site(grader, is_signed(grader, sample, address) ? SITE_SIGNED : SITE_UNMAPPED,
                          is_exact);
    struct module *module = module_of(grader, mapping->file, mapping, sample->abi);
    const struct recorded_symbol *recorded = mapping_symbol_at(mapping, address - !is_exact);
    const char *symbol = recorded ? recorded->name : NULL;
    const uint64_t offset = address - mapping->start + mapping->file_offset;
    if (!can_examine(module))
        return opaque_site(grader, module, symbol, offset, is_exact);
    uint64_t own = 0;
    if (!module_address(module, offset - !is_exact, &own))
        return false_site(grader, SITE_UNMAPPED, is_exact);
    return code_site(grader, module, own + !is_exact, is_exact, sample->return_slack, symbol);
}

struct site *site_at(struct grader *grader, const struct sample *sample, uint64_t address,
                     bool is_exact)
{
    if (!grader->site_cache)
        grader->site_cache = ARENA_ARRAY(grader->arena, struct cached_site, 1U << SITE_CACHE_BITS);
    const uint64_t generation = address_space_generation(sample->space);
    const uint64_t hash =
        (2 * address + is_exact + (generation << 40)) * UINT64_C(0x9e3779b97f4a7c15);
    struct cached_site *cached = &grader->site_cache[hash >> (64 - SITE_CACHE_BITS)];
    if (!cached->site || cached->address != address || cached->generation != generation ||
        cached->site->is_exact != is_exact)
        *cached =
            (struct cached_site){generation, address, resolve(grader, sample, address, is_exact)};
    return cached->site;
}

static struct site *site_of_name(struct grader *grader, const struct pasted_frame *frame,
                                 struct module *module, bool is_exact)
{
    struct place *place = place_of_printed_name(grader, frame->function);
    if (!place || (module && module->binary != place->module->binary))
        return NULL;
    if (module)
        place = place_of_function(grader, module, place->function);
    if (frame->has_function_offset && frame->function_offset <= place->function->size)
        return code_site(grader, place->module, place->function->address + frame->function_offset,
                         is_exact, 0, NULL);
    return site_in_place(grader, SITE_OPAQUE, place, 0, is_exact);
}

/* Text has no build ids, but a frame's name says where its function starts. */
static void weigh_agreement(const struct site *site, const struct pasted_frame *frame)
{
    const struct function *function = site->place->function;
    if (!frame->has_function_offset || !frame->function || !function || function->in_plt)
        return;
    const uint64_t start = site->address - frame->function_offset;
    if (start - function->address <= 1)
        site->place->module->agreement++;
    else if (function->name)
        site->place->module->agreement--;
}

static struct site *site_of_printed_address(struct grader *grader, struct module *module,
                                            const struct sample *sample, size_t index,
                                            uint64_t address, bool is_exact)
{
    const struct pasted_frame *frame = &sample->pasted[index];
    const size_t known = grader->sites_by_id.count;
    struct site *site =
        code_site(grader, module, address, is_exact, sample->return_slack, frame->function);
    if (site->kind == SITE_CODE && site->id >= known)
        weigh_agreement(site, frame);
    return site;
}

struct site *site_of_pasted(struct grader *grader, const struct sample *sample, size_t index,
                            bool is_exact)
{
    const struct pasted_frame *frame = &sample->pasted[index];
    uint64_t address = sample->addresses[index];
    if (frame->address_kind == FRAME_ADDRESS_RUN_TIME && address_space_find(sample->space, address))
        return site_at(grader, sample, address, is_exact);
    /* The recorder printed an address for which it knew neither a file nor a function. */
    if (!frame->file && !frame->function && frame->address_kind != FRAME_ADDRESS_NONE)
        return false_site(grader, address ? SITE_UNMAPPED : SITE_ZERO, is_exact);
    struct module *module = frame->file ? module_of(grader, frame->file, NULL, sample->abi) : NULL;
    if (module && frame->address_kind == FRAME_ADDRESS_FILE_OFFSET && frame->function &&
        frame->has_function_offset)
        module_seek_locally(grader, module, frame->function, address - frame->function_offset);
    if (module && can_examine(module) &&
        (frame->address_kind == FRAME_ADDRESS_ELF ||
         (frame->address_kind == FRAME_ADDRESS_FILE_OFFSET &&
          module_address(module, address, &address))))
        return site_of_printed_address(grader, module, sample, index, address, is_exact);
    struct site *named = frame->function && (!module || can_examine(module))
                             ? site_of_name(grader, frame, module, is_exact)
                             : NULL;
    return named ? named : opaque_site(grader, module, frame->function, address, is_exact);
}

const struct unwind_plan *site_plan(struct grader *grader, struct site *site)
{
    if (!site->plan)
        site->plan = unwind_plan_at(grader->arena, site->place->module->binary->tables,
                                    site_instruction(site));
    return site->plan;
}

bool site_is_unframed(struct grader *grader, const struct site *site)
{
    struct place *place = site->place;
    if (place->function->layout == LAYOUT_NONE)
        return true;
    if (site->kind != SITE_CODE || !site->is_exact)
        return false;
    if (!place->unframed) {
        const range_list ranges =
            code_unframed_ranges(grader->arena, place->module->binary->code, place->function);
        place->unframed = arena_copy(grader->arena, &ranges, sizeof ranges);
    }
    return range_list_has(place->unframed, site_instruction(site));
}

bool site_is_signal(const struct site *site, const struct site *below)
{
    const struct module *module = site->place->module;
    /* The vDSO calls nothing outside itself, so any other way back into it is a signal's. */
    return site->is_signal_return ||
           (site->kind == SITE_OPAQUE && module && module->file &&
            module->file->kind == MAPPED_VDSO && below && below->place->module != module);
}
