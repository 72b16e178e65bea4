#include "unit.h"

#include "arch/x86.h"

#define ROOM 16

static struct instruction reduced(struct fields *fields, unsigned size)
{
    struct instruction instruction;
    memset(&instruction, 0, sizeof instruction);
    fields->next = 0x10000 + size;
    x86_reduce(fields, &instruction);
    return instruction;
}

/* Gives whether the instruction was split without Zydis. */
static bool compare_with_zydis(bool is_64_bit, const uint8_t *code)
{
    struct fields quick = {.is_64_bit = is_64_bit};
    struct fields slow = quick;
    struct fields tight = quick;
    const unsigned size = x86_split_common((struct bytes){code, ROOM}, &quick);
    if (size == 0)
        return false;
    assert_int_equal(size, x86_split_with_zydis((struct bytes){code, ROOM}, &slow));
    assert_int_equal(size, x86_split_common((struct bytes){code, size}, &tight));
    const struct instruction results[] = {reduced(&slow, size), reduced(&quick, size),
                                          reduced(&tight, size)};
    assert_memory_equal(&results[0], &results[1], sizeof results[0]);
    assert_memory_equal(&results[0], &results[2], sizeof results[0]);
    assert_int_equal(x86_split_common((struct bytes){code, size - 1}, &tight), 0);
    return true;
}

UNIT_TEST(every_opcode_and_operand_form_decodes_as_with_zydis)
{
    static const char *const prefixes[] = {
        "",     "\x0f",     "\x41", "\x46",         "\x48",
        "\x4f", "\x4c\x0f", "\x66", "\x66\x2e\x0f", "\x66\x66\x66\x66\x66\x2e\x0f"};
    size_t common = 0;
    for (unsigned number = 0; number < COUNT_OF(prefixes) << 16; number++) {
        const uint64_t noise[] = {hash_bytes(&number, 4), hash_bytes(&number, 3)};
        const size_t length = strlen(prefixes[number >> 16]);
        uint8_t code[ROOM];
        memcpy(code, noise, sizeof code);
        memcpy(code, prefixes[number >> 16], length);
        code[length] = (uint8_t)(number >> 8);
        code[length + 1] = (uint8_t)number;
        common += compare_with_zydis(true, code) + compare_with_zydis(false, code);
    }
    assert_true(common > 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_opcode_and_operand_form_decodes_as_with_zydis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
