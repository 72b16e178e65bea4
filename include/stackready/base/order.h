/* Sorting and searching any vector whose items begin with a uint64_t address. */
#pragma once

#include "stackready/base/common.h"

/* The sort is stable. */
void sort_by_address(void *items, size_t count, size_t item_size);
#define SORT_BY_ADDRESS(vector)                                                                    \
    sort_by_address((vector)->items, (vector)->count, sizeof *(vector)->items)

/* The index of the first item at `address` or above; `count` if there is none. */
size_t first_from_address(const void *items, size_t count, size_t item_size, uint64_t address);
#define FIRST_FROM_ADDRESS(vector, address)                                                        \
    first_from_address((vector)->items, (vector)->count, sizeof *(vector)->items, address)

/* The last item at `address` or below, or NULL. */
const void *last_up_to_address(const void *items, size_t count, size_t item_size, uint64_t address);
#define LAST_UP_TO_ADDRESS(vector, address)                                                        \
    last_up_to_address((vector)->items, (vector)->count, sizeof *(vector)->items, address)
