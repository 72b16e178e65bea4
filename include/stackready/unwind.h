/* Layer 2: .eh_frame, .debug_frame and .ARM.exidx. What they cover, and unwinding with them. */
#pragma once

#include "stackready/elf.h"

enum unwind_table {
    UNWIND_EH_FRAME,
    UNWIND_DEBUG_FRAME,
    UNWIND_ARM_EXIDX,
    UNWIND_TABLE_COUNT,
};

extern const char *const unwind_table_names[UNWIND_TABLE_COUNT];

/* One FDE, or one EXIDX entry, which runs to the next and can span many functions. */
struct unwind_entry {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of the entry in its table */
    bool usable;     /* not "cannot unwind", and not damaged */
};

typedef VECTOR(struct unwind_entry) unwind_entry_list;

struct unwind_tables {
    const struct image *image;
    unwind_entry_list entries[UNWIND_TABLE_COUNT]; /* by address; only those inside the code */
    const char *damage;                            /* the first defect met, or NULL */
};

/*
 * Indexes the tables of `image`. If it has no .debug_frame, that of `symbols` (which may be NULL)
 * is taken. Damage costs entries and is never fatal. Threads may share the result.
 */
struct unwind_tables *unwind_tables_read(struct arena *arena, const struct image *image,
                                         const struct image *symbols);

/* The entry of one table that covers `address`, usable or not; or NULL. */
const struct unwind_entry *unwind_find(const struct unwind_tables *tables, enum unwind_table table,
                                       uint64_t address);

/* What an FDE says of its function as a whole. Registers have their DWARF numbers. */
struct cfi_summary {
    uint64_t cfa_registers;   /* bit N: the CFA is at some point register N plus an offset */
    uint64_t saved_registers; /* bit N: register N is at some point saved on the stack */
    bool cfa_is_expression;
    /* Where the CFA first moves off the stack pointer: that address, the CFA's offset from the new
     * register, and the offset from the CFA at which that register was saved (0 if it was not). */
    uint64_t frame_address;
    int64_t frame_cfa_offset;
    int64_t frame_saved_offset;
    bool is_signal_frame;
    bool is_outermost; /* the return address is undefined */
};

bool unwind_summarise(const struct unwind_tables *tables, enum unwind_table table,
                      const struct unwind_entry *entry, struct cfi_summary *summary);
