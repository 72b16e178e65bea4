/* Applying one relocation of an object file. */
#pragma once

#include "stackready/elf.h"

struct patch {
    uint32_t type;
    uint8_t *place;
    size_t room;      /* from `place` to the end of its section */
    uint64_t address; /* of `place` */
    struct symbol symbol;
    bool has_addend; /* otherwise it lies in the patched field */
    int64_t addend;
};

struct patcher {
    struct arena *arena;
    const struct patch_rule *rules;
    size_t rule_count;
    uint64_t table_address; /* stands for the global offset table */
    struct map high_parts;  /* RISC-V: the value of each auipc, by its address */
};

struct patcher patcher_for(struct arena *arena, enum abi abi, uint64_t table_address);
/* Leaves alone the types that no analysis needs, such as those for thread-local data. */
void patch_apply(struct patcher *patcher, const struct patch *patch);
