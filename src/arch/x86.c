/* x86 and x86_64. Zydis splits an instruction into its fields; this file gives them meaning. */
#include <Zydis/Decoder.h>

#include "arch/decode.h"

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    TWO_BYTE_OPCODE = 0x100,
    MACHINE_SP = 4,
    LONGEST_INSTRUCTION = 15,
};

struct fields {
    bool is_64_bit;
    bool is_word_sized; /* its operands are as wide as a pointer */
    uint8_t rex;
    uint8_t mode; /* of ModRM: 3 for a register operand */
    uint8_t reg;
    uint8_t rm;
    uint8_t index; /* of SIB, where rm is 4 */
    uint8_t base;
    unsigned opcode;
    int32_t displacement;
    int64_t immediate;
    uint64_t next; /* the address of the next instruction */
};

/* DWARF numbers the x86_64 registers in another order than the machine does. */
static unsigned register_number(const struct fields *fields, unsigned low, unsigned extension)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    if (!fields->is_64_bit)
        return low;
    return fields->rex & extension ? 8 + low : numbers[low];
}

static unsigned stack_pointer(const struct fields *fields)
{
    return register_number(fields, MACHINE_SP, 0);
}

static uint64_t relative(const struct fields *fields, int64_t distance)
{
    const uint64_t target = fields->next + distance;
    return fields->is_64_bit ? target : (uint32_t)target;
}

/* Fills in the memory operand; false if it has an index, which no operation can express. */
static bool set_memory(const struct fields *fields, struct instruction *out)
{
    const bool has_sib = fields->rm == MACHINE_SP;
    const unsigned base = has_sib ? fields->base : fields->rm;
    if (has_sib && (fields->index != MACHINE_SP || fields->rex & REX_X))
        return false;
    if (fields->mode == 0 && base == 5) {
        out->target = fields->is_64_bit && !has_sib ? relative(fields, fields->displacement)
                                                    : (uint32_t)fields->displacement;
    } else {
        out->base = (uint8_t)register_number(fields, base, REX_B);
        out->offset = fields->displacement;
    }
    return true;
}

static void set_stack_transfer(const struct fields *fields, bool pops, unsigned number,
                               struct instruction *out)
{
    const int32_t size = fields->is_64_bit ? 8 : 4;
    set_transfer(out, pops, REGISTER_BIT(number), stack_pointer(fields), pops ? size : -size);
    set_writeback(out, !pops);
}

static void reduce_move(const struct fields *fields, struct instruction *out)
{
    const bool to_reg = fields->opcode == 0x8b;
    const unsigned reg = register_number(fields, fields->reg, REX_R);
    const unsigned rm = register_number(fields, fields->rm, REX_B);
    if (fields->mode == 3 && fields->is_word_sized && reg == rm)
        out->operation = OP_PADDING;
    else if (fields->mode == 3 && fields->is_word_sized)
        set_add(out, to_reg ? reg : rm, to_reg ? rm : reg, 0);
    else if (fields->mode != 3 && fields->is_word_sized && set_memory(fields, out))
        set_transfer(out, to_reg, REGISTER_BIT(reg), out->base, out->offset);
    else if (to_reg || fields->mode == 3)
        set_result(out, OP_OTHER, to_reg ? reg : rm);
}

static void reduce_lea(const struct fields *fields, struct instruction *out)
{
    const unsigned reg = register_number(fields, fields->reg, REX_R);
    if (!fields->is_word_sized || !set_memory(fields, out))
        set_result(out, OP_OTHER, reg);
    else if (out->base == reg && out->offset == 0)
        out->operation = OP_PADDING;
    else
        set_result(out, out->base == REGISTER_NONE ? OP_ADDRESS : OP_ADD, reg);
}

static void reduce_arithmetic_immediate(const struct fields *fields, struct instruction *out)
{
    const unsigned rm = register_number(fields, fields->rm, REX_B);
    const uint32_t value = (uint32_t)fields->immediate;
    if (fields->mode != 3 || fields->reg == 7)
        return;
    if (fields->is_word_sized && (fields->reg == 0 || fields->reg == 5))
        set_add(out, rm, rm, (int32_t)(fields->reg == 0 ? value : 0 - value));
    else
        set_result(out, OP_OTHER, rm);
}

static void reduce_indirect(const struct fields *fields, struct instruction *out)
{
    if (fields->reg == 6) {
        set_stack_transfer(fields, false, REGISTER_NONE, out);
    } else if (fields->reg == 2 || fields->reg == 4) {
        out->operation = fields->reg == 2 ? OP_CALL_INDIRECT : OP_JUMP_INDIRECT;
        if (fields->mode == 3)
            out->base = (uint8_t)register_number(fields, fields->rm, REX_B);
        else
            out->through_memory = set_memory(fields, out);
    }
}

/* The instructions that have a register or a condition in their opcode. */
static void reduce_ranges(const struct fields *fields, struct instruction *out)
{
    const unsigned opcode = fields->opcode;
    const unsigned number = register_number(fields, opcode & 7, REX_B);
    if (opcode >> 4 == 0x5)
        set_stack_transfer(fields, opcode >= 0x58, number, out);
    else if (opcode >> 4 == 0x7 || opcode >> 4 == 0x18 || opcode >> 2 == 0xe0 >> 2)
        set_jump(out, relative(fields, fields->immediate), true);
    else if (opcode >> 3 == 0xb8 >> 3)
        set_target(out, OP_CONSTANT, number, (uint32_t)fields->immediate);
    else if (opcode < 0x38 && (opcode & 7) == 1 && fields->mode == 3)
        set_result(out, OP_OTHER, register_number(fields, fields->rm, REX_B));
    else if (opcode < 0x38 && (opcode & 7) == 3)
        set_result(out, OP_OTHER, register_number(fields, fields->reg, REX_R));
}

static void reduce(const struct fields *fields, struct instruction *out)
{
    switch (fields->opcode) {
    case 0x68: /* push of a constant, which stays in `target` */
    case 0x6a:
    case 0x9c:
        set_stack_transfer(fields, false, REGISTER_NONE, out);
        out->target = (uint32_t)fields->immediate;
        break;
    case 0x8f:
    case 0x9d:
        set_stack_transfer(fields, true, REGISTER_NONE, out);
        break;
    case 0x81:
    case 0x83:
        reduce_arithmetic_immediate(fields, out);
        break;
    case 0x89:
    case 0x8b:
        reduce_move(fields, out);
        break;
    case 0x8d:
        reduce_lea(fields, out);
        break;
    case 0x90:
    case TWO_BYTE_OPCODE | 0x1f:
        out->operation = OP_PADDING;
        break;
    case 0xc2:
    case 0xc3:
        out->operation = OP_RETURN;
        break;
    case 0xc7:
        if (fields->mode == 3)
            set_target(out, OP_CONSTANT, register_number(fields, fields->rm, REX_B),
                       (uint64_t)fields->immediate);
        break;
    case 0xc9: { /* leave */
        const unsigned frame = register_number(fields, 5, 0);
        set_transfer(out, true, REGISTER_BIT(frame), frame, 0);
        out->written |= REGISTER_BIT(stack_pointer(fields));
        break;
    }
    case 0xcc:
    case 0xf4:
    case TWO_BYTE_OPCODE | 0x0b:
    case TWO_BYTE_OPCODE | 0xb9:
        out->operation = OP_TRAP;
        break;
    case 0xcd:
    case TWO_BYTE_OPCODE | 0x05:
        out->operation = OP_SYSTEM_CALL;
        break;
    case 0xe8: /* a call to the next instruction only pushes its address */
        if (fields->immediate == 0)
            set_stack_transfer(fields, false, REGISTER_NONE, out);
        else
            set_target(out, OP_CALL, REGISTER_NONE, relative(fields, fields->immediate));
        break;
    case 0xe9:
    case 0xeb:
        set_jump(out, relative(fields, fields->immediate), false);
        break;
    case 0xff:
        reduce_indirect(fields, out);
        break;
    default:
        reduce_ranges(fields, out);
    }
}

/* What follows the opcode of an instruction that is split without Zydis. */
enum form {
    FORM_UNCOMMON,
    FORM_BARE,
    FORM_BYTE,
    FORM_WORD, /* of 32 bits */
    FORM_MODRM,
    FORM_MODRM_BYTE,
    FORM_MODRM_WORD,
};

/* `modrm` is the byte after the opcode, whatever it is. */
static enum form form_of(unsigned opcode, uint8_t modrm, uint8_t rex)
{
    const unsigned extension = field(modrm, 3, 3);
    switch (opcode) {
    case 0x90:
    case 0xc3:
    case 0xcc:
        return FORM_BARE;
    case 0x6a:
    case 0xeb:
        return FORM_BYTE;
    case 0x68:
    case 0xe8:
    case 0xe9:
        return FORM_WORD;
    case 0x84:
    case 0x85:
    case 0x88:
    case 0x89:
    case 0x8a:
    case 0x8b:
    case TWO_BYTE_OPCODE | 0x10:
    case TWO_BYTE_OPCODE | 0x11:
    case TWO_BYTE_OPCODE | 0x28:
    case TWO_BYTE_OPCODE | 0x29:
    case TWO_BYTE_OPCODE | 0x57:
    case TWO_BYTE_OPCODE | 0xb6:
    case TWO_BYTE_OPCODE | 0xb7:
        return FORM_MODRM;
    case 0x80:
    case 0x83:
    case 0xc1:
        return FORM_MODRM_BYTE;
    case 0x81:
        return FORM_MODRM_WORD;
    case 0x8d:
        return modrm >> 6 != 3 ? FORM_MODRM : FORM_UNCOMMON;
    case 0xc6:
    case 0xf6:
        return extension == 0 ? FORM_MODRM_BYTE : FORM_UNCOMMON;
    case 0xc7:
        return extension == 0 ? FORM_MODRM_WORD : FORM_UNCOMMON;
    case 0xff:
        return extension % 2 == 0 ? FORM_MODRM : FORM_UNCOMMON;
    default:
        break;
    }
    if (opcode >> 4 == 0x5)
        return FORM_BARE;
    if (opcode >> 4 == 0x7)
        return FORM_BYTE;
    if (opcode >> 4 == 0x18 || (opcode >> 3 == 0xb8 >> 3 && !(rex & REX_W)))
        return FORM_WORD;
    return (opcode < 0x40 && !(opcode & 4)) || opcode >> 4 == 0x14 ? FORM_MODRM : FORM_UNCOMMON;
}

/* Gives the place after the operand. */
static const uint8_t *split_modrm(const uint8_t *at, struct fields *fields)
{
    fields->mode = *at >> 6;
    fields->reg = (uint8_t)field(*at, 3, 3);
    fields->rm = (uint8_t)field(*at++, 0, 3);
    const bool has_sib = fields->mode != 3 && fields->rm == MACHINE_SP;
    if (has_sib) {
        fields->index = (uint8_t)field(*at, 3, 3);
        fields->base = (uint8_t)field(*at++, 0, 3);
    }
    if (fields->mode == 1) {
        fields->displacement = signed_field(*at, 0, 8);
        return at + 1;
    }
    if (fields->mode == 2 || (fields->mode == 0 && (has_sib ? fields->base : fields->rm) == 5)) {
        fields->displacement = (int32_t)load_u32(at);
        return at + 4;
    }
    return at;
}

/*
 * Most instructions are of a few plain forms, on which Zydis spent half of a library's audit. Gives
 * the size, or 0 for any other instruction.
 */
static unsigned split_common(struct bytes code, struct fields *fields)
{
    if (code.size < LONGEST_INSTRUCTION)
        return 0;
    const uint8_t *at = code.data;
    fields->rex = fields->is_64_bit && *at >> 4 == 4 ? *at++ : 0;
    fields->is_word_sized = !fields->is_64_bit || fields->rex & REX_W;
    fields->opcode = *at++;
    if (fields->opcode == 0x0f)
        fields->opcode = TWO_BYTE_OPCODE | *at++;
    const enum form form = form_of(fields->opcode, *at, fields->rex);
    if (form == FORM_UNCOMMON)
        return 0;
    if (form >= FORM_MODRM)
        at = split_modrm(at, fields);
    if (form == FORM_BYTE || form == FORM_MODRM_BYTE) {
        fields->immediate = sign_extend(*at++, 8);
    } else if (form == FORM_WORD || form == FORM_MODRM_WORD) {
        fields->immediate = (int32_t)load_u32(at);
        at += 4;
    }
    return (unsigned)(at - code.data);
}

/* Gives the size, or 0 if the bytes are no instruction. */
static unsigned split_with_zydis(struct bytes code, struct fields *fields)
{
    const bool wide = fields->is_64_bit;
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &decoded)))
        return 0;
    const bool is_plain = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
                          decoded.opcode_map <= ZYDIS_OPCODE_MAP_0F;
    const unsigned map = decoded.opcode_map == ZYDIS_OPCODE_MAP_0F ? TWO_BYTE_OPCODE : 0;
    *fields = (struct fields){
        .is_64_bit = wide,
        .is_word_sized = decoded.operand_width == (wide ? 64 : 32),
        .rex = (uint8_t)(decoded.raw.rex.R * REX_R | decoded.raw.rex.X * REX_X |
                         decoded.raw.rex.B * REX_B),
        .mode = decoded.raw.modrm.mod,
        .reg = decoded.raw.modrm.reg,
        .rm = decoded.raw.modrm.rm,
        .index = decoded.raw.sib.index,
        .base = decoded.raw.sib.base,
        .opcode = is_plain ? map | decoded.opcode : 2 * TWO_BYTE_OPCODE,
        .displacement = (int32_t)decoded.raw.disp.value,
        .immediate = decoded.raw.imm[0].value.s,
    };
    return decoded.length;
}

static void decode(struct bytes code, uint64_t address, bool is_64_bit, struct instruction *out)
{
    struct fields fields = {.is_64_bit = is_64_bit};
    if (code.size >= 2 && load_u16(code.data) == 0) {
        /* Zeroes fill some gaps, and there may be an odd number of them. */
        begin(out, code.size >= 4 && code.data[2] == 0 && code.data[3] != 0 ? 3 : 2);
        out->operation = OP_PADDING;
        return;
    }
    unsigned size = split_common(code, &fields);
    if (size == 0)
        size = split_with_zydis(code, &fields);
    begin(out, GREATER(size, 1));
    fields.next = address + size;
    if (size == 0)
        out->operation = OP_INVALID;
    else
        reduce(&fields, out);
}

static void decode_32(struct bytes code, uint64_t address, struct instruction *out)
{
    decode(code, address, false, out);
}

static void decode_64(struct bytes code, uint64_t address, struct instruction *out)
{
    decode(code, address, true, out);
}

const struct instruction_set arch_x86 = {
    .decode = decode_32,
    .alignment = 1,
    .word_size = 4,
    .stack_pointer = 4,
    .frame_register = 5,
    .link_register = REGISTER_NONE,
    .first_argument = REGISTER_NONE,
    .system_call_register = 0,
    .signal_returns = {119, 173},
    .callee_saved = 0x00e8,
    .layouts = TERM_BIT(LAYOUT_EBP),
};

const struct instruction_set arch_x86_64 = {
    .decode = decode_64,
    .alignment = 1,
    .word_size = 8,
    .stack_pointer = 7,
    .frame_register = 6,
    .link_register = REGISTER_NONE,
    .first_argument = 5,
    .system_call_register = 0,
    .signal_returns = {15, 15},
    .callee_saved = 0xf048,
    .layouts = TERM_BIT(LAYOUT_RBP),
};
