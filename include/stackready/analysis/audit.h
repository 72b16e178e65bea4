/* Layer 3: the whole of `stackready check`, from paths to findings. */
#pragma once

#include "stackready/analysis/config.h"
#include "stackready/analysis/library.h"

struct audit_options {
    string_list inputs;
    string_list symbol_paths;
    const struct rule_set *rules;
    term_set methods;    /* from --for, or 0 */
    term_set abis;       /* from --abi, or 0 */
    const char *variant; /* or NULL */
    uint32_t min_sdk;    /* from --min-sdk, or 0 */
    bool keep_functions; /* fill each library's `functions` */
};

struct audit {
    struct arena *arena;
    const struct audit_options *options;
    const struct inventory *inventory;
    const struct symbol_index *symbols;
    VECTOR(struct library *) libraries;
    struct build build;
    VECTOR(struct config) configs;
    finding_list findings;
    string_list notices;  /* what was chosen on the user's behalf; they head the report */
    string_list problems; /* "PATH: cause" for each input that could not be audited */
};

struct audit *audit_run(struct arena *arena, const struct audit_options *options);
