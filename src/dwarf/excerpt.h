/*
 * libdwarf trusts sizes and indexes, and crashes on some that are damaged. So it never sees a
 * file's units, only an excerpt: the root entry of each, copied value by value as it is checked.
 */
#pragma once

#include "dwarf/units.h"

/* All zeroes is empty. */
struct excerpt {
    struct text info;
    struct text abbreviations;
};

/* Where a unit's root entry lies in the file. */
struct root_source {
    struct bytes header;      /* from the length field on */
    size_t table_field;       /* the offset in `header` of that of the abbreviations */
    uint64_t tag;             /* DW_TAG_* */
    struct cursor attributes; /* at the abbreviation's names and forms, known to end well */
    struct cursor values;     /* up to the end of the unit */
};

/* Adds a unit that holds only this entry. False, with nothing added, if the entry is damaged. */
bool excerpt_add(struct excerpt *excerpt, const struct dwarf_parts *parts,
                 const struct unit_head *unit, struct root_source root);
void excerpt_free(struct excerpt *excerpt);
