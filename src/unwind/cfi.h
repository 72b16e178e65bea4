/* DWARF call-frame information: its records, and the machine that runs their instructions. */
#pragma once

#include "stackready/unwind.h"

struct cie {
    uint64_t offset;
    bool is_valid;
    bool has_augmentation_data;
    bool is_signal_frame;
    uint8_t address_encoding;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    struct cursor instructions;
};

struct fde {
    uint64_t start;
    uint64_t end;
    struct cursor instructions;
};

/* An FDE with all that running it needs. */
struct cfi_program {
    const struct cfi_section *section;
    enum abi abi;
    struct cie cie;
    struct fde fde;
};

/* Reads a value in a DW_EH_PE_* encoding. The cursor's offset counts from the section's start. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
                          uint8_t encoding);
/* Lists the FDEs that start before the offset `end`. Returns the first defect, or NULL. */
const char *cfi_index(struct arena *arena, const struct cfi_section *section, uint64_t end,
                      unwind_entry_list *entries);
bool cfi_program_load(const struct unwind_tables *tables, enum unwind_table table,
                      const struct unwind_entry *entry, struct cfi_program *program);

enum cfi_rule_kind {
    CFI_SAME,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,
    CFI_IS_OFFSET,
    CFI_IN_REGISTER,
    CFI_AT_EXPRESSION,
    CFI_IS_EXPRESSION,
};

/* Where the caller's value of a register is. */
struct cfi_rule {
    uint8_t kind;  /* enum cfi_rule_kind */
    uint32_t size; /* of an expression */
    int64_t value; /* an offset from the CFA, a register, or an expression's place in the section */
};

struct cfi_row {
    uint64_t cfa_register;
    int64_t cfa_offset;
    struct cfi_rule cfa_expression; /* CFI_SAME unless the CFA is an expression */
    bool return_is_signed;
    struct cfi_rule rules[UNWIND_REGISTER_COUNT];
};

/* The row in force at `address`. */
bool cfi_row_at(const struct cfi_program *program, uint64_t address, struct cfi_row *row);

/* Runs a DWARF expression. `initial`, unless NULL, is pushed first. */
enum unwind_result cfi_evaluate(struct bytes expression, unsigned word_size,
                                const struct unwind_frame *frame, const struct stack_copy *stack,
                                const uint64_t *initial, uint64_t *value);
