#include "dwarf/excerpt.h"

#include <dwarf.h>

#define ROOT_CODE 1

struct value {
    uint64_t form;
    struct bytes bytes; /* as encoded */
    uint64_t number;    /* 0 for a string or block */
};

/* The size that all values of the form have, or -1. */
static int fixed_size(const struct unit_head *unit, uint64_t form)
{
    switch (form) {
    case DW_FORM_flag_present:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return 2;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return unit->address_size;
    case DW_FORM_ref_addr:
        return unit->version == 2 ? unit->address_size : unit->offset_size;
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_GNU_ref_alt:
        return unit->offset_size;
    default:
        if (form >= DW_FORM_strx1 && form <= DW_FORM_strx4)
            return (int)(form - DW_FORM_strx1) + 1;
        return form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4 ? (int)(form - DW_FORM_addrx1) + 1
                                                                : -1;
    }
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    const struct bytes field = cursor_take(cursor, size);
    return load_number(field.data, LESSER(field.size, sizeof(uint64_t)));
}

/* Returns the value if it is a number. An unknown form fails the cursor. */
static uint64_t take_varying(struct cursor *cursor, uint64_t form)
{
    switch (form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_str_index:
    case DW_FORM_GNU_addr_index:
        return cursor_uleb(cursor);
    case DW_FORM_sdata:
        return (uint64_t)cursor_sleb(cursor);
    case DW_FORM_string:
        (void)cursor_string(cursor);
        return 0;
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        cursor_skip(cursor, take_number(cursor, form == DW_FORM_block1   ? 1
                                                : form == DW_FORM_block2 ? 2
                                                                         : 4));
        return 0;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_skip(cursor, cursor_uleb(cursor));
        return 0;
    default:
        cursor->failed = true;
        return 0;
    }
}

static struct value take_value(struct root_source *root, const struct unit_head *unit)
{
    struct value value = {.form = cursor_uleb(&root->attributes)};
    struct cursor *cursor = &root->values;
    if (value.form == DW_FORM_implicit_const) {
        value.form = DW_FORM_udata;
        cursor = &root->attributes;
    } else if (value.form == DW_FORM_indirect) {
        value.form = cursor_uleb(cursor);
    }
    const size_t start = cursor->offset;
    const int size = fixed_size(unit, value.form);
    value.number = size < 0 ? take_varying(cursor, value.form) : take_number(cursor, (size_t)size);
    bytes_slice(cursor->bytes, start, cursor->offset - start, &value.bytes);
    return value;
}

/* libdwarf notices that a table is absent, but its sums overflow on the way to a far entry. */
static bool stays_in_tables(const struct dwarf_parts *parts, const struct unit_head *unit,
                            uint64_t name, struct value value)
{
    const size_t addresses = parts->content[PART_ADDR].size;
    const size_t strings = parts->content[PART_STR_OFFSETS].size;
    const bool is_address_base = name == DW_AT_addr_base || name == DW_AT_GNU_addr_base;
    const bool is_string_index = value.form == DW_FORM_strx ||
                                 value.form == DW_FORM_GNU_str_index ||
                                 (value.form >= DW_FORM_strx1 && value.form <= DW_FORM_strx4);
    if (addresses && is_address_base && value.number > addresses)
        return false;
    if (strings && name == DW_AT_str_offsets_base && value.number > strings)
        return false;
    if (addresses && dwarf_is_address_index(value.form))
        return value.number < addresses / unit->address_size;
    return !strings || !is_string_index || value.number < strings / unit->offset_size;
}

static void append_uleb(struct text *text, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        text_append_char(text, (char)(value | 0x80));
    text_append_char(text, (char)value);
}

static void append_attribute(struct excerpt *excerpt, uint64_t name, struct value value)
{
    /* For a string in a supplementary file, as dwz writes, libdwarf would make up a placeholder. */
    if (value.form == DW_FORM_strp_sup || value.form == DW_FORM_GNU_strp_alt)
        return;
    text_append_bytes(&excerpt->info, value.bytes.data, value.bytes.size);
    /* Version 20210528 takes these for four bytes long, so they are made so. LTO brings them. */
    if (value.form == DW_FORM_strx3 || value.form == DW_FORM_addrx3) {
        value.form = value.form == DW_FORM_strx3 ? DW_FORM_strx4 : DW_FORM_addrx4;
        text_append_char(&excerpt->info, 0);
    }
    append_uleb(&excerpt->abbreviations, name);
    append_uleb(&excerpt->abbreviations, value.form);
}

static bool append_root(struct excerpt *excerpt, const struct dwarf_parts *parts,
                        const struct unit_head *unit, struct root_source *root)
{
    static const uint8_t padding[8];
    append_uleb(&excerpt->info, ROOT_CODE);
    append_uleb(&excerpt->abbreviations, ROOT_CODE);
    append_uleb(&excerpt->abbreviations, root->tag);
    text_append_char(&excerpt->abbreviations, DW_CHILDREN_no);
    for (uint64_t name; (name = cursor_uleb(&root->attributes));) {
        const struct value value = take_value(root, unit);
        if (root->values.failed || !stays_in_tables(parts, unit, name, value))
            return false;
        append_attribute(excerpt, name, value);
    }
    /* Two zeroes end the attributes, and one the table. */
    text_append_bytes(&excerpt->abbreviations, "\0\0\0", 3);
    /* libdwarf refuses a very short last unit, and a last value that takes no bytes. */
    text_append_bytes(&excerpt->info, padding, sizeof padding);
    return true;
}

bool excerpt_add(struct excerpt *excerpt, const struct dwarf_parts *parts,
                 const struct unit_head *unit, struct root_source root)
{
    const size_t start = excerpt->info.length;
    const size_t table = excerpt->abbreviations.length;
    text_append_bytes(&excerpt->info, root.header.data, root.header.size);
    if (!append_root(excerpt, parts, unit, &root)) {
        text_truncate(&excerpt->info, start);
        text_truncate(&excerpt->abbreviations, table);
        return false;
    }
    uint8_t *header = (uint8_t *)excerpt->info.data + start;
    const size_t length_end = dwarf_length_size(unit->offset_size);
    store_number(header + length_end - unit->offset_size, unit->offset_size,
                 excerpt->info.length - start - length_end);
    store_number(header + root.table_field, unit->offset_size, table);
    return true;
}

void excerpt_free(struct excerpt *excerpt)
{
    text_free(&excerpt->info);
    text_free(&excerpt->abbreviations);
}
