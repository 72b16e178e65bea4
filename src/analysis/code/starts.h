/* What a file's tables say of where its functions start. */
#pragma once

#include "stackready/analysis/code.h"

/* A start is a function of which only the address, source, and perhaps more, is filled in. */
typedef VECTOR(struct function) function_list;

/* An address that a call or a pointer leads to, with the Thumb bit. */
typedef VECTOR(uint64_t) target_list;

/*
 * The starts given by symbols, Go's table and unwind entries, by address and each once. Those with
 * a size do not overlap others; the rest have size 0. Their names live as long as `keeper`.
 */
function_list starts_from_tables(struct arena *arena, struct arena *keeper,
                                 const struct image *image, const struct image *symbols,
                                 const struct unwind_tables *tables);
/* Adds the functions that a Go binary lists for its own runtime. */
void starts_from_go_table(struct arena *arena, const struct image *image, function_list *starts);
/* The addresses in the code that relocations point to, sorted. */
target_list starts_from_pointers(struct arena *arena, const struct image *image);

static inline uint64_t code_address(const struct image *image, uint64_t value)
{
    return image->machine == EM_ARM ? value & ~(uint64_t)1 : value;
}

/* The encoding that bit 0 of a symbol's value or a pointer states. */
static inline enum encoding encoding_of_value(const struct image *image, uint64_t value)
{
    if (image->machine != EM_ARM)
        return ENCODING_NONE;
    return value & 1 ? ENCODING_THUMB : ENCODING_ARM;
}

/* Sorts the list and keeps each value once. */
void target_list_settle(target_list *targets);
