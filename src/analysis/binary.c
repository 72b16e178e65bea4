#include "stackready/analysis/binary.h"

static bool shares_addresses(const struct symbol_choice *symbols)
{
    const enum relation relation = symbols->comparison.relation;
    return symbols->image && !symbols->is_stub && relation <= RELATION_SAME_CODE &&
           symbols->comparison.address_shift == 0;
}

void binary_analyse(struct arena *arena, struct binary *binary)
{
    /* A profiler unwinds on the device, where it has only the shipped file's tables. */
    binary->tables = unwind_tables_read(arena, binary->image, NULL);
    binary->code = code_map_build(arena, binary->image, binary->names, binary->tables);
}

struct binary *binary_open(struct arena *arena, const struct member *member,
                           const struct symbol_index *index, struct error *error)
{
    struct binary *binary = ARENA_NEW(arena, struct binary);
    binary->member = member;
    binary->image = member_open(arena, member, error);
    if (!binary->image)
        return NULL;
    if (binary->image->kind != IMAGE_OBJECT)
        binary->symbols = symbol_index_choose(arena, index, member, binary->image);
    if (shares_addresses(&binary->symbols))
        binary->names = binary->symbols.image;
    binary_analyse(arena, binary);
    return binary;
}

bool image_has_read_only_first_segment(const struct image *image)
{
    const struct segment *first = image_segment(image, PT_LOAD);
    return first && !(first->flags & PF_X) && image->code.count;
}
