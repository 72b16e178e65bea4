/* The mappings of each process, as they change. */
#include "perf/model.h"

/* A 32-bit process on a 64-bit kernel has its libraries and the vDSO just below 4 GB. */
#define TOP_OF_32_BITS 0xc0000000u

struct address_space {
    VECTOR(const struct mapping *) mappings; /* by address, and disjoint */
    uint64_t generation;
    bool is_shared; /* since a fork, so it must be copied before it changes */
    bool reaches_above_32_bits;
    bool reaches_top_of_32_bits;
};

/* The index of the first mapping that ends after `address`. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = space->mappings.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle]->end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    if (!space)
        return NULL;
    const size_t index = first_after(space, address);
    return index < space->mappings.count && space->mappings.items[index]->start <= address
               ? space->mappings.items[index]
               : NULL;
}

uint64_t address_space_generation(const struct address_space *space)
{
    return space ? space->generation : 0;
}

enum abi address_space_abi(const struct address_space *space, enum abi kernel)
{
    if (!abi_is_64_bit(kernel) || (space && space->reaches_above_32_bits))
        return kernel;
    return space && space->reaches_top_of_32_bits ? abi_narrowed(kernel) : ABI_ANY;
}

const struct address_space *recording_space(const struct recording *recording, uint32_t pid)
{
    return map_find(&recording->processes->spaces, &pid, sizeof pid);
}

static void set_space(struct process_table *table, uint32_t pid, struct address_space *space)
{
    map_enter(table->arena, &table->spaces, &pid, sizeof pid)->value = space;
}

void recording_fork(struct recording *recording, uint32_t parent_pid, uint32_t pid)
{
    struct process_table *table = recording->processes;
    struct address_space *space = map_find(&table->spaces, &parent_pid, sizeof parent_pid);
    if (pid == parent_pid)
        return;
    if (space)
        space->is_shared = true;
    set_space(table, pid, space);
}

void recording_exec(struct recording *recording, uint32_t pid)
{
    set_space(recording->processes, pid, NULL);
}

/* NULL past the limit. */
static struct address_space *own_space(struct process_table *table, uint32_t pid)
{
    struct address_space *old = map_find(&table->spaces, &pid, sizeof pid);
    if (old && !old->is_shared)
        return old;
    struct address_space *space = ARENA_NEW(table->arena, struct address_space);
    if (old) {
        table->copied_mappings += old->mappings.count;
        if (table->copied_mappings > MAPPING_COPY_LIMIT)
            return NULL;
        space->reaches_above_32_bits = old->reaches_above_32_bits;
        space->reaches_top_of_32_bits = old->reaches_top_of_32_bits;
        VECTOR_EACH(mapping, &old->mappings)
            VECTOR_PUSH(table->arena, &space->mappings, *mapping);
    }
    set_space(table, pid, space);
    return space;
}

static const struct mapping *part_of(struct arena *arena, struct mapping mapping, uint64_t start,
                                     uint64_t end)
{
    mapping.file_offset += start - mapping.start;
    mapping.start = start;
    mapping.end = end;
    return arena_copy(arena, &mapping, sizeof mapping);
}

static void replace_overlapped(struct arena *arena, struct address_space *space,
                               struct mapping mapping)
{
    const size_t count = space->mappings.count;
    const size_t first = first_after(space, mapping.start);
    const struct mapping **items = space->mappings.items;
    size_t end = first;
    while (end < count && items[end]->start < mapping.end)
        end++;
    const struct mapping *parts[3];
    size_t part_count = 0;
    if (first < end && items[first]->start < mapping.start)
        parts[part_count++] = part_of(arena, *items[first], items[first]->start, mapping.start);
    parts[part_count++] = part_of(arena, mapping, mapping.start, mapping.end);
    if (first < end && items[end - 1]->end > mapping.end)
        parts[part_count++] = part_of(arena, *items[end - 1], mapping.end, items[end - 1]->end);

    const size_t new_count = count - (end - first) + part_count;
    while (space->mappings.count < new_count)
        VECTOR_PUSH(arena, &space->mappings, NULL);
    items = space->mappings.items;
    memmove(items + first + part_count, items + end, (count - end) * sizeof *items);
    memcpy(items + first, parts, part_count * sizeof *items);
    space->mappings.count = new_count;
}

bool recording_map(struct recording *recording, uint32_t pid, struct mapping mapping)
{
    struct process_table *table = recording->processes;
    if (mapping.end <= mapping.start)
        return true;
    struct address_space *space = own_space(table, pid);
    if (!space || space->mappings.count >= RECORDING_MAPPING_LIMIT)
        return false;
    replace_overlapped(table->arena, space, mapping);
    space->generation = ++table->generation;
    if (mapping.start > UINT32_MAX)
        space->reaches_above_32_bits = true;
    else if (mapping.start >= TOP_OF_32_BITS || mapping.file->kind == MAPPED_VDSO)
        space->reaches_top_of_32_bits = true;
    return true;
}
