/* Spreading independent work over the cores. */
#pragma once

#include "stackready/base/common.h"

/* The most threads at work at once, in all. 0, the default, means one for each core. */
void parallel_set_jobs(unsigned jobs);

/*
 * Calls `work(context, index)` once for each index below `count`, and returns when all are done.
 * Calls may nest: an inner loop takes the threads that the outer one leaves idle. For output that
 * does not depend on the job count, have each call write only to its own slot.
 */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);
/* The same for small items: each call takes the indexes of one batch, from `first` up to `end`. */
void parallel_batches(size_t count, size_t batch_size,
                      void (*work)(void *context, size_t first, size_t end), void *context);
