/* The functions that machine.h declares, and the entry point. */
.macro function name
    .global \name
    .type \name, %function
\name:
.endm

    .text
#if defined(__aarch64__)

function _start
    mov x0, sp
    bl sampler_start

function machine_syscall
    mov x8, x0
    mov x0, x1
    mov x1, x2
    mov x2, x3
    mov x3, x4
    mov x4, x5
    mov x5, x6
    svc #0
    ret

function machine_enter
    mov sp, x3
    mov x29, xzr
    mov x30, xzr
    br x2

#elif defined(__arm__)

    .arm
function _start
    mov r0, sp
    bl sampler_start

function machine_syscall
    mov r12, sp
    push {r4, r5, r7, lr}
    mov r7, r0
    mov r0, r1
    mov r1, r2
    mov r2, r3
    ldm r12, {r3, r4, r5}
    svc #0
    pop {r4, r5, r7, pc}

function machine_enter
    mov sp, r3
    mov r7, #0
    mov r11, #0
    mov lr, #0
    bx r2

#elif defined(__riscv)

function _start
    mv a0, sp
    call sampler_start

function machine_syscall
    mv a7, a0
    mv a0, a1
    mv a1, a2
    mv a2, a3
    mv a3, a4
    mv a4, a5
    mv a5, a6
    ecall
    ret

function machine_enter
    mv sp, a3
    li s0, 0
    li ra, 0
    jr a2

#elif defined(__i386__)

function _start
    mov %esp, %eax
    sub $12, %esp
    push %eax
    call sampler_start

function machine_syscall
    push %ebp
    push %edi
    push %esi
    push %ebx
    mov 20(%esp), %eax
    mov 24(%esp), %ebx
    mov 28(%esp), %ecx
    mov 32(%esp), %edx
    mov 36(%esp), %esi
    mov 40(%esp), %edi
    mov 44(%esp), %ebp
    int $0x80
    pop %ebx
    pop %esi
    pop %edi
    pop %ebp
    ret

function machine_enter
    mov 4(%esp), %eax
    mov 8(%esp), %edx
    mov 12(%esp), %ecx
    mov 16(%esp), %esp
    sub $8, %esp
    push %edx
    push %eax
    xor %ebp, %ebp
    push %ebp
    jmp *%ecx

#else

function _start
    mov %rsp, %rdi
    call sampler_start

function machine_syscall
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    ret

function machine_enter
    mov %rcx, %rsp
    xor %ebp, %ebp
    push %rbp
    jmp *%rdx

function machine_signal_return
    mov $15, %eax
    syscall

#endif
    .section .note.GNU-stack, "", %progbits
