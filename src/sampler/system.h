/* The little that the sampler needs of a C library. Nothing divides: 32-bit ARM may not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "machine.h"

#define SYSCALL(...) SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                              \
    machine_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

enum {
    STDIN = 0,
    STDOUT = 1,
    STDERR = 2,
};

enum {
    ENOENT = 2,
    ESRCH = 3,
    EINTR = 4,
    ENOEXEC = 8,
    EAGAIN = 11,
    ENOMEM = 12,
    EACCES = 13,
    ENODEV = 19,
    EINVAL = 22,
};

enum {
    SIGHUP = 1,
    SIGKILL = 9,
    SIGSEGV = 11,
    SIGPIPE = 13,
    SIGCHLD = 17,
    SIGPROF = 27,
    SA_SIGINFO = 4,
    SA_RESTORER = 0x04000000,
    SA_ONSTACK = 0x08000000,
};

enum {
    O_NONBLOCK = 04000,
    O_CLOEXEC = 02000000,
};

enum {
    PROT_READ = 1,
    PROT_WRITE = 2,
    PROT_EXEC = 4,
    MAP_SHARED = 1,
    MAP_PRIVATE = 2,
    MAP_FIXED = 0x10,
    MAP_ANONYMOUS = 0x20,
    MAP_NORESERVE = 0x4000,
    MAP_POPULATE = 0x8000,
};

typedef void (*signal_handler)(int signal_number, void *information, void *context);

/* The compiler itself may call these two. */
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

size_t string_length(const char *string);
/* What follows `prefix` in `string`, or NULL. */
const char *string_after(const char *string, const char *prefix);
/* The value of the leading decimal digits. */
uint32_t string_number(const char *string);
/* Both write a NUL too, and return its address. */
char *string_put(char *at, const char *string);
char *string_put_number(char *at, uint32_t number);

_Noreturn void system_exit(int status);
uint64_t system_time_ns(void);
long system_open(const char *path);
/* Up to `size - 1` bytes of a file, with a NUL after them. */
bool system_read_file(const char *path, char *buffer, size_t size);
/* NULL on failure. `offset` is a multiple of the page size. */
void *system_map(void *address, size_t size, int protection, int flags, long file, size_t offset);
void *system_allocate(size_t size, int flags);
void system_catch(int signal_number, signal_handler handler, unsigned long flags,
                  void (*restorer)(void));
/* Ignores the signal, or restores its default. */
void system_ignore(int signal_number, bool ignored);
