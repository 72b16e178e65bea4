#include "rules/logic.h"

#define ENTRY(path) ".asciz \"" path "\"\n.incbin \"" path "\"\n.byte 0\n"

__asm__(".pushsection .rodata\n"
        ".global built_in_rules\n"
        ".hidden built_in_rules\n"
        "built_in_rules:\n"
#include "rules.def"
        ".byte 0\n"
        ".popsection\n");
