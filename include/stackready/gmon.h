/* Layer 4: says why gprof would make nothing, or nonsense, of a gmon.out. */
#pragma once

#include "stackready/analysis/audit.h"
#include "stackready/perf.h"

/* `recording` has the format RECORDING_GMON. It is held against the binaries of `audit`. */
void gmon_judge(struct arena *arena, const struct recording *recording, const struct audit *audit,
                finding_list *findings);
