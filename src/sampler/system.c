#include "system.h"

void *memcpy(void *to, const void *from, size_t size)
{
    typedef uintptr_t __attribute__((may_alias)) word;
    size_t done = 0;
    if ((((uintptr_t)to | (uintptr_t)from) & (sizeof(word) - 1)) == 0) {
        for (; size - done >= sizeof(word); done += sizeof(word))
            *(word *)((char *)to + done) = *(const word *)((const char *)from + done);
    }
    for (; done < size; done++)
        ((char *)to)[done] = ((const char *)from)[done];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

size_t string_length(const char *string)
{
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}

const char *string_after(const char *string, const char *prefix)
{
    while (*prefix) {
        if (*string++ != *prefix++)
            return NULL;
    }
    return string;
}

uint32_t string_number(const char *string)
{
    uint32_t number = 0;
    for (; *string >= '0' && *string <= '9'; string++)
        number = number * 10 + (uint32_t)(*string - '0');
    return number;
}

char *string_put(char *at, const char *string)
{
    const size_t length = string_length(string);
    memcpy(at, string, length + 1);
    return at + length;
}

char *string_put_number(char *at, uint32_t number)
{
    char digits[11] = {0};
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + number % 10); /* a constant divisor becomes a multiplication */
        number /= 10;
    } while (number);
    return string_put(at, first);
}

void system_exit(int status)
{
    for (;;)
        SYSCALL(SYS_EXIT_GROUP, status);
}

uint64_t system_time_ns(void)
{
    enum {
        CLOCK_MONOTONIC = 1
    };
    unsigned long time[2] = {0};
    SYSCALL(SYS_CLOCK_GETTIME, CLOCK_MONOTONIC, time);
    return (uint64_t)time[0] * 1000000000 + time[1];
}

long system_open(const char *path)
{
    enum {
        AT_FDCWD = -100
    };
    return SYSCALL(SYS_OPENAT, AT_FDCWD, path, O_CLOEXEC);
}

bool system_read_file(const char *path, char *buffer, size_t size)
{
    const long file = system_open(path);
    if (file < 0)
        return false;
    const long count = SYSCALL(SYS_READ, file, buffer, size - 1);
    SYSCALL(SYS_CLOSE, file);
    buffer[count > 0 ? count : 0] = '\0';
    return count > 0;
}

void *system_map(void *address, size_t size, int protection, int flags, long file, size_t offset)
{
    /* The 32-bit ABIs count in units of 4096 bytes, whatever the page size. */
    const size_t position = sizeof(long) == 4 ? offset >> 12 : offset;
    const uintptr_t result = SYSCALL(SYS_MMAP, address, size, protection, flags, file, position);
    return result > (uintptr_t)-4096 ? NULL : (void *)result;
}

void *system_allocate(size_t size, int flags)
{
    return system_map(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
}

static void set_action(int signal_number, uintptr_t handler, unsigned long flags,
                       void (*restorer)(void))
{
    /* RISC-V has no restorer: there the zero in its place is the start of the empty mask. */
    const uintptr_t action[5] = {handler, flags | (restorer ? SA_RESTORER : 0),
                                 (uintptr_t)restorer};
    SYSCALL(SYS_RT_SIGACTION, signal_number, action, NULL, sizeof(uint64_t));
}

void system_catch(int signal_number, signal_handler handler, unsigned long flags,
                  void (*restorer)(void))
{
    set_action(signal_number, (uintptr_t)handler, flags | SA_SIGINFO, restorer);
}

void system_ignore(int signal_number, bool ignored)
{
    set_action(signal_number, ignored, 0, NULL);
}
