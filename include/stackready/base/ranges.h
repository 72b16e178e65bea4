/* Sets of addresses. */
#pragma once

#include "stackready/base/lists.h"

typedef VECTOR(struct range) range_list;

static inline bool range_has(struct range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* Sorts the ranges, and joins those that touch or overlap. */
void range_list_merge(range_list *ranges);
/* The next three need merged lists. */
bool range_list_has(const range_list *ranges, uint64_t address);
uint64_t range_list_size(const range_list *ranges);
uint64_t range_list_overlap(const range_list *first, const range_list *second);
