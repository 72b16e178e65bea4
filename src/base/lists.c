#include "stackready/base/arena.h"

#include <stdlib.h>
#include <string.h>

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    /* Tables in binaries nearly always come sorted, and checking is far cheaper than qsort. */
    const unsigned char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_size, bytes + i * item_size) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}

bool string_list_has(const string_list *list, const char *string)
{
    VECTOR_EACH(item, list) {
        if (strcmp(*item, string) == 0)
            return true;
    }
    return false;
}

static int compare_starts(const void *first, const void *second)
{
    return COMPARE(((const struct range *)first)->start, ((const struct range *)second)->start);
}

void range_list_merge(range_list *ranges)
{
    VECTOR_SORT(ranges, compare_starts);
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        const struct range next = ranges->items[i];
        if (next.start >= next.end)
            continue;
        if (kept && next.start <= ranges->items[kept - 1].end)
            ranges->items[kept - 1].end = GREATER(ranges->items[kept - 1].end, next.end);
        else
            ranges->items[kept++] = next;
    }
    ranges->count = kept;
}

bool range_list_has(const range_list *ranges, uint64_t address)
{
    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (address < ranges->items[middle].start)
            high = middle;
        else if (address >= ranges->items[middle].end)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

uint64_t range_list_size(const range_list *ranges)
{
    uint64_t size = 0;
    VECTOR_EACH(range, ranges)
        size += range->end - range->start;
    return size;
}

uint64_t range_list_overlap(const range_list *first, const range_list *second)
{
    uint64_t size = 0;
    for (size_t i = 0, j = 0; i < first->count && j < second->count;) {
        const struct range a = first->items[i];
        const struct range b = second->items[j];
        const uint64_t start = GREATER(a.start, b.start);
        const uint64_t end = LESSER(a.end, b.end);
        if (start < end)
            size += end - start;
        if (a.end < b.end)
            i++;
        else
            j++;
    }
    return size;
}
