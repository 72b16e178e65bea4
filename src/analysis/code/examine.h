/* Reads a function whose bounds are known, for its role and its frame record. */
#pragma once

#include "analysis/code/linkage.h"

/* What all functions of a map are examined with. Only names and bounds are read from the map. */
struct survey {
    const struct code_map *map;
    const struct unwind_tables *tables;
    bool has_hooks;          /* some name is a hook of -pg */
    bool has_outlined_names; /* some name is that of an outlined fragment */
};

bool name_is_outlined(const char *name);
void examine_function(const struct survey *survey, struct literal_pool *pool,
                      struct function *function);

static inline struct range function_range(const struct function *function)
{
    return (struct range){function->address, function->address + function->size};
}
