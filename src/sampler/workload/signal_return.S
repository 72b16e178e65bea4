/*
 * The trampoline that a C library gives the kernel for returning from a signal handler, in the
 * instructions by which unwinders know it. The nop is for those that look just before an address.
 */
    .text
    .global workload_signal_return
    .protected workload_signal_return
    .type workload_signal_return, %function
    nop
workload_signal_return:
#if defined(__aarch64__)
    mov x8, #139
    svc #0
#elif defined(__arm__)
    mov r7, #173
    svc #0
#elif defined(__i386__)
    mov $173, %eax
    int $0x80
#else
    movq $15, %rax
    syscall
#endif
    .size workload_signal_return, . - workload_signal_return

    .section .note.GNU-stack, "", %progbits
