/* Writing captures as a perf.data. */
#pragma once

#include "device/capture.h"

/* Linux's perf would join the kernel's chain and its own unwinding, so a user's file has one. */
enum stack_content {
    STACKS_CHAIN = 1, /* the kernel's walk */
    STACKS_COPY = 2,  /* registers and a stack copy */
    STACKS_BOTH = STACKS_CHAIN | STACKS_COPY,
};

struct perf_file {
    VECTOR(const struct capture *) captures; /* at least one, all by the same sampler */
    struct map build_ids;                    /* from device paths to hex strings */
    uint32_t period_us;
    uint32_t stack_copy_size;
};

bool perf_file_write(const struct perf_file *file, enum stack_content content, const char *path,
                     struct error *error);
