/* What one function's instructions say of where control can go from it. */
#pragma once

#include "stackready/analysis/code.h"

typedef VECTOR(uint64_t) address_list;

struct outline {
    address_list calls; /* the targets of direct calls */
    address_list jumps; /* where it can go on without a call: tail calls, or the next function */
    address_list addresses; /* that it forms in a register, without the Thumb bit */
    bool calls_indirectly;
    bool jumps_indirectly;
    bool returns;
    bool calls_kernel;
};

struct outline *outline_read(struct arena *arena, const struct code_map *code,
                             const struct function *function);
