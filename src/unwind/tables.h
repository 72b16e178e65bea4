/* What the readers of the three tables share. */
#pragma once

#include "stackready/unwind.h"

/* The executable region that holds `address`, or NULL. */
const struct code_region *code_region_at(const struct image *image, uint64_t address);
void entries_sort(unwind_entry_list *entries);
