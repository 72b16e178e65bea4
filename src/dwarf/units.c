/*
 * Checks unit headers and abbreviations, so that libdwarf meets only sound ones. The abbreviations
 * also tell whether a unit describes types, which saves reading its entries.
 */
#include "dwarf/units.h"

#include <dwarf.h>
#include <inttypes.h>

#define ATTRIBUTE_LIMIT 128
/* Units may share abbreviations, which are then read again for each: bound the total. */
#define REREAD_RATIO_LIMIT 64

struct checker {
    struct arena *arena;
    const struct dwarf_parts *parts;
    struct map tables; /* by offset, of bool: whether the table describes types */
    uint64_t budget;   /* in bytes of abbreviations */
};

struct abbreviation {
    uint64_t code; /* 0 ends the table */
    uint64_t tag;
    bool implies_types;
};

/* Not DW_TAG_variable, which GCC's -g1 keeps, nor the unspecified type of GNU as. */
static bool tag_implies_types(uint64_t tag)
{
    switch (tag) {
    case DW_TAG_base_type:
    case DW_TAG_class_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_formal_parameter:
    case DW_TAG_pointer_type:
    case DW_TAG_structure_type:
    case DW_TAG_typedef:
    case DW_TAG_union_type:
        return true;
    default:
        return false;
    }
}

static bool is_known_form(uint64_t form)
{
    return (form >= DW_FORM_addr && form <= DW_FORM_addrx4 && form != 2) ||
           form == DW_FORM_GNU_addr_index || form == DW_FORM_GNU_str_index ||
           form == DW_FORM_GNU_ref_alt || form == DW_FORM_GNU_strp_alt;
}

static bool read_abbreviation(struct cursor *cursor, struct abbreviation *entry)
{
    /* Some tools leave out the zero that ends the last table. */
    *entry = (struct abbreviation){.code = cursor_left(cursor) ? cursor_uleb(cursor) : 0};
    if (entry->code == 0)
        return !cursor->failed;
    entry->tag = cursor_uleb(cursor);
    entry->implies_types = tag_implies_types(entry->tag);
    if (cursor_u8(cursor) > DW_CHILDREN_yes || entry->tag > DW_TAG_hi_user)
        return false;
    for (unsigned count = 0; count < ATTRIBUTE_LIMIT; count++) {
        const uint64_t attribute = cursor_uleb(cursor);
        const uint64_t form = cursor_uleb(cursor);
        if (attribute == 0 && form == 0)
            return !cursor->failed;
        if (form == DW_FORM_implicit_const)
            (void)cursor_sleb(cursor);
        /* LLVM has forms of its own, but not in the root, which is all that gets decoded. */
        const bool is_root =
            entry->tag == DW_TAG_compile_unit || entry->tag == DW_TAG_skeleton_unit;
        if (attribute == 0 || attribute > DW_AT_hi_user || (is_root && !is_known_form(form)))
            return false;
        entry->implies_types |= attribute == DW_AT_prototyped;
    }
    return false;
}

/* Reads a table up to `code`, or to its end for 0. `found` sums up what implies types. */
static bool scan_table(struct checker *checker, uint64_t offset, uint64_t code,
                       struct abbreviation *found)
{
    struct cursor cursor = cursor_at(checker->parts->content[PART_ABBREV], offset);
    bool implies_types = false;
    do {
        if (!read_abbreviation(&cursor, found))
            return false;
        implies_types |= found->implies_types;
    } while (found->code != code && found->code != 0);
    found->implies_types = implies_types;
    if (cursor.offset - offset > checker->budget)
        return false;
    checker->budget -= cursor.offset - offset;
    return found->code == code;
}

static bool check_abbreviations(struct checker *checker, uint64_t offset, uint64_t root_code,
                                struct unit_head *unit)
{
    struct abbreviation found;
    struct map_entry *table = map_enter(checker->arena, &checker->tables, &offset, sizeof offset);
    if (!table->value) {
        if (!scan_table(checker, offset, 0, &found))
            return false;
        table->value = arena_copy(checker->arena, &found.implies_types, sizeof(bool));
    }
    unit->has_types = *(const bool *)table->value;
    if (root_code == 0 || !scan_table(checker, offset, root_code, &found))
        return false;
    unit->holds_code = found.tag == DW_TAG_compile_unit || found.tag == DW_TAG_skeleton_unit;
    return unit->holds_code || found.tag == DW_TAG_type_unit || found.tag == DW_TAG_partial_unit;
}

static bool read_header(struct cursor *cursor, struct unit_head *unit, uint64_t *table_offset)
{
    const bool wide = unit->offset_size == 8;
    unit->version = cursor_u16(cursor);
    if (unit->version < 5) {
        *table_offset = cursor_word(cursor, wide);
        unit->address_size = cursor_u8(cursor);
    } else {
        const uint8_t type = cursor_u8(cursor);
        unit->address_size = cursor_u8(cursor);
        *table_offset = cursor_word(cursor, wide);
        if (type == DW_UT_skeleton || type == DW_UT_split_compile)
            unit->split_id = (struct stated){true, cursor_u64(cursor)};
        else if (type == DW_UT_type || type == DW_UT_split_type)
            cursor_skip(cursor, 8 + unit->offset_size);
        else if (type != DW_UT_compile && type != DW_UT_partial)
            return false;
    }
    return !cursor->failed && unit->version >= 2 && unit->version <= 5 &&
           (unit->address_size == 4 || unit->address_size == 8);
}

static bool check_units(struct arena *arena, struct dwarf_parts *parts, unit_head_list *units,
                        struct error *error)
{
    SCOPED_ARENA(scratch);
    struct bytes *info = &parts->content[PART_INFO];
    const uint64_t size = (uint64_t)info->size + parts->content[PART_ABBREV].size;
    struct checker checker = {scratch, parts, .budget = size * REREAD_RATIO_LIMIT};
    for (struct cursor section = cursor_at(*info, 0); cursor_left(&section);) {
        struct unit_head unit = {.offset = section.offset};
        struct cursor cursor = dwarf_take_unit(&section, &unit.offset_size);
        uint64_t table_offset = 0;
        const bool has_header = read_header(&cursor, &unit, &table_offset);
        if (!has_header ||
            !check_abbreviations(&checker, table_offset, cursor_uleb(&cursor), &unit)) {
            info->size = (size_t)unit.offset;
            return error_set(error, "the unit at offset 0x%" PRIx64 " of .debug_info has %s",
                             unit.offset,
                             has_header ? "damaged abbreviations" : "a damaged header");
        }
        VECTOR_PUSH(arena, units, unit);
    }
    return true;
}

bool units_read(struct arena *arena, const struct dwarf_parts *parts, unit_head_list *units,
                struct error *error)
{
    struct dwarf_parts sound = *parts;
    const bool all_sound = check_units(arena, &sound, units, error);
    return (units->count == 0 || roots_read(&sound, units, error)) && all_sound;
}
