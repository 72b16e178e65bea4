/*
 * The chain of chain.c in the two ARM layouts that only GCC emits: its usual one, or with
 * WORKLOAD_APCS that of -mapcs-frame. r0 holds the address of the progress counter throughout.
 */
.macro begin name
    .global \name
    .protected \name
    .type \name, %function
\name:
    .fnstart
#ifdef WORKLOAD_APCS
    mov ip, sp
    .pad #4
    .save {fp, ip, lr}
    .inst 0xe92dd800 /* push {fp, ip, lr, pc}, which assemblers call deprecated */
    .setfp fp, sp, #12
    sub fp, ip, #4
#else
    .save {fp, lr}
    push {fp, lr}
    .setfp fp, sp, #4
    add fp, sp, #4
#endif
    .pad #8
    sub sp, sp, #8
.endm

.macro end name
#ifdef WORKLOAD_APCS
    sub sp, fp, #12
    ldm sp, {fp, sp, pc}
#else
    sub sp, fp, #4
    pop {fp, pc}
#endif
    .fnend
    .size \name, . - \name
.endm

.macro caller name, callee
    begin \name
    bl \callee
    end \name
.endm

    .text
    .arm
    caller main, workload_outer
    caller workload_outer, workload_middle
    caller workload_middle, workload_inner
    caller workload_inner, workload_hot

    begin workload_hot
1:  mov r1, #4096
2:  subs r1, r1, #1
    bne 2b
    ldr r1, [r0]
    adds r1, r1, #1
    str r1, [r0]
    bne 1b
    end workload_hot

    .section .note.GNU-stack, "", %progbits
