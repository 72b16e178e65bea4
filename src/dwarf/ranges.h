/* The addresses that a unit covers. */
#pragma once

#include "dwarf/units.h"

enum range_section {
    RANGES_LEGACY, /* .debug_ranges, up to DWARF 4 */
    RANGES_LISTS,  /* .debug_rnglists */
    RANGES_LOOKUP, /* .debug_aranges */
    RANGE_SECTION_COUNT,
};

/* Set the first three fields. Sections are loaded into `arena` when they are first needed. */
struct range_reader {
    struct arena *arena;
    const struct image *image;
    struct bytes addresses; /* .debug_addr */
    struct bytes sections[RANGE_SECTION_COUNT];
    bool is_loaded[RANGE_SECTION_COUNT];
    uint64_t budget;    /* of bytes to read, so that units cannot all share one long list */
    struct map lookups; /* the sets of .debug_aranges, by their unit's offset */
};

/* Appends the unit's ranges, without those that the linker marked dead. */
bool ranges_read(struct range_reader *reader, const struct unit_head *unit, range_list *ranges,
                 struct error *error);
