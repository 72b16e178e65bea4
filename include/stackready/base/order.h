/* Sorting and searching any vector whose items begin with a uint64_t address. */
#pragma once

#include "stackready/base/common.h"

/* The sort is stable. */
void sort_by_address(void *items, size_t count, size_t item_size);
size_t first_from_address(const void *items, size_t count, size_t item_size, uint64_t address);
#define SORT_BY_ADDRESS(vector)                                                                    \
    sort_by_address((vector)->items, (vector)->count, sizeof *(vector)->items)
#define FIRST_FROM_ADDRESS(vector, address)                                                        \
    first_from_address((vector)->items, (vector)->count, sizeof *(vector)->items, address)
