/* Layer 3: what an audit keeps of one library once its bytes are released. */
#pragma once

#include "stackready/analysis/binary.h"
#include "stackready/rules.h"

enum frame_state {
    FRAMES_UNKNOWN,
    FRAMES_NONE,
    FRAMES_PARTIAL,
    FRAMES_ALL,
    FRAME_STATE_COUNT,
};

extern const char *const frame_state_names[FRAME_STATE_COUNT];

/* A function, with what a report needs to show it. */
struct listed_function {
    struct function code; /* its name is a copy, still mangled */
    const char *source;   /* the source file of its compile unit, or NULL */
    bool has_table;       /* an unwind table covers it */
    bool in_runtime;      /* it comes from the toolchain's prebuilt runtime */
};

/* The flags that the compiler recorded for some of a library's code. */
struct recorded_command {
    const char *producer; /* DW_AT_producer, or a string of .GCC.command.line */
    const char *source;   /* the first file that was built with it, or NULL */
    size_t unit_count;
};

struct library {
    const struct member *member; /* for a static archive, its first object */
    const char *path;
    const char *name;
    enum abi abi;
    enum image_kind kind;
    const char *build_id; /* hex, or NULL */
    enum frame_state frame_state;
    double frame_share;     /* negative if unknown */
    term_set layouts;       /* those in use */
    double thumb_share;     /* negative outside 32-bit ARM, or if unknown */
    double unwind_share;    /* of the code's bytes; negative if unknown */
    unsigned unwind_tables; /* bit N: enum unwind_table N has a usable entry */
    const char *packing;    /* "none", "aps2", "relr" or "aps2+relr" */
    enum debug_level debug_level;
    uint64_t page_alignment;
    const char *symbols_path; /* NULL if none were found */
    enum relation relation;
    bool worth_sampling;
    VECTOR(struct recorded_command) commands;
    VECTOR(struct listed_function) functions; /* by address; empty unless asked for */
    struct facts facts;
    enum build_system syntax; /* for its fixes */
    enum verdict verdicts[METHOD_COUNT];
};
