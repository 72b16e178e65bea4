#include "arch/arm32.h"

void arm32_finish_load(struct instruction *out)
{
    if (!(out->written & REGISTER_BIT(ARM_PC)))
        return;
    const bool alone = out->registers == REGISTER_BIT(ARM_PC);
    const bool returns = out->base == ARM_SP || !alone;
    out->operation = returns ? OP_RETURN : OP_JUMP_INDIRECT;
    out->through_memory = !returns;
}

void arm32_decode_multiple(uint32_t word, struct instruction *out)
{
    const uint32_t registers = field(word, 0, 16);
    const int32_t size = 4 * __builtin_popcount(registers);
    const bool before = flag(word, 24);
    const bool upward = flag(word, 23);
    const int32_t lowest = (upward ? 0 : -size) + (before == upward ? 4 : 0);
    set_transfer(out, flag(word, 20), registers, field(word, 16, 4), lowest);
    if (flag(word, 21))
        out->writeback = upward ? size : -size;
    arm32_finish_load(out);
}

void arm32_decode_vector_transfer(uint32_t word, uint64_t pc, struct instruction *out)
{
    const bool before = flag(word, 24);
    const bool upward = flag(word, 23);
    const bool writes_back = flag(word, 21);
    if (field(word, 9, 3) != 5 || (!before && !upward))
        return;
    const unsigned base = field(word, 16, 4);
    const int32_t offset = (upward ? 4 : -4) * (int32_t)field(word, 0, 8);
    if (base == ARM_PC && before && !writes_back) {
        set_literal(out, REGISTER_NONE, pc + offset, flag(word, 8) ? 8 : 4);
        return;
    }
    set_transfer(out, flag(word, 20), 0, base, offset);
    if (writes_back)
        set_writeback(out, before);
}

void arm32_set_register_jump(struct instruction *out, unsigned source)
{
    set_indirect(out, source == ARM_LR ? OP_RETURN : OP_JUMP_INDIRECT, source);
}
