/* What the readers share beyond the public model. */
#pragma once

#include "stackready/perf.h"

/* Forked processes share their mappings until one changes. This bounds the copies, in all. */
#define MAPPING_COPY_LIMIT 30000000
#define EVENT_LIMIT 4096

struct process_table {
    struct arena *arena;
    struct map files;  /* by path, and by path and build id where one path has several */
    struct map spaces; /* by pid */
    uint64_t generation;
    uint64_t copied_mappings;
};

static inline struct arena *recording_arena(const struct recording *recording)
{
    return recording->processes->arena;
}

void recording_warn(struct recording *recording, const char *format, ...) PRINTF_LIKE(2, 3);
/* Counts the sample and hands it to the listener. */
void recording_deliver(struct recording *recording, const struct recording_listener *listener,
                       const struct sample *sample);
void recording_report_progress(const struct recording_listener *listener, uint64_t done,
                               uint64_t total);

/* From a name as `uname -m` gives it. */
enum abi abi_from_machine(const char *machine);
/* The ABI of the 32-bit processes that a kernel runs. */
enum abi abi_narrowed(enum abi kernel);
/* What the places of a process's mappings say of its ABI. */
enum abi address_space_abi(const struct address_space *space, enum abi kernel);

/* How far a recorder moved return addresses back. */
enum caller_shift {
    SHIFT_NONE,
    SHIFT_SIMPLEPERF_WALK,             /* simpleperf, on the kernel's chain */
    SHIFT_SIMPLEPERF_WALK_FROM_KERNEL, /* there it takes the program counter for a caller too */
    SHIFT_ANDROID_UNWINDER,
    SHIFT_UNKNOWN, /* by at most one instruction */
};

/* Undoes the move in the callers among `addresses`, and returns the slack that remains. */
uint8_t restore_return_addresses(uint64_t *addresses, size_t depth, enum abi abi,
                                 enum caller_shift shift);
