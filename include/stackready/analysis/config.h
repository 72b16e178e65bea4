/* Layer 3: judges build files, and holds them against the binaries that they built. */
#pragma once

#include "stackready/buildargs.h"
#include "stackready/rules.h"

struct audit;

/* One module for one ABI. */
struct config {
    const struct build_module *module;
    enum verdict verdicts[METHOD_COUNT];
};

/*
 * Runs after the libraries are measured and before they are judged: fills `audit->configs` from
 * `audit->build`, adds their findings, and tells each library which build made it (its `syntax`,
 * and the facts that name the line behind a fault).
 */
void configs_judge(struct audit *audit);
