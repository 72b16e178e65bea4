#include "unit.h"

#include <Zydis/Decoder.h>

#include "stackready/arch.h"
#include "stackready/base.h"

#define ROOM 16

/* Without room after it, an instruction is always split by Zydis. Gives whether it is one. */
static bool compare_with_zydis(enum abi abi, const uint8_t *code)
{
    const struct instruction_set *set = arch_instruction_set(abi, ENCODING_NONE);
    const bool wide = abi == ABI_X86_64;
    ZydisDecoder decoder;
    ZydisDecodedInstruction truth;
    struct instruction quick;
    struct instruction slow;
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    set->decode((struct bytes){code, ROOM}, 0x10000, &quick);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, ROOM, &truth))) {
        assert_int_equal(quick.operation, OP_INVALID);
        return false;
    }
    set->decode((struct bytes){code, truth.length}, 0x10000, &slow);
    assert_int_equal(quick.size, truth.length);
    assert_memory_equal(&quick, &slow, sizeof quick);
    return true;
}

UNIT_TEST(every_opcode_and_operand_form_decodes_as_with_zydis)
{
    static const char *const prefixes[] = {"", "\x0f", "\x41", "\x46", "\x48", "\x4f", "\x4c\x0f"};
    size_t valid = 0;
    for (unsigned number = 0; number < COUNT_OF(prefixes) << 16; number++) {
        const uint64_t noise[] = {hash_bytes(&number, 4), hash_bytes(&number, 3)};
        const size_t length = strlen(prefixes[number >> 16]);
        uint8_t code[ROOM];
        memcpy(code, noise, sizeof code);
        memcpy(code, prefixes[number >> 16], length);
        code[length] = (uint8_t)(number >> 8);
        code[length + 1] = (uint8_t)number;
        /* Zeroes are taken for padding. */
        if (load_u16(code) != 0)
            valid += compare_with_zydis(ABI_X86_64, code) + compare_with_zydis(ABI_X86, code);
    }
    assert_true(valid > 500000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_opcode_and_operand_form_decodes_as_with_zydis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
