#include "stackready/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stackready/base/cursor.h"
#include "stackready/base/path.h"

struct mapping {
    void *address;
    size_t size;
};

static void unmap(void *object)
{
    const struct mapping *mapping = object;
    munmap(mapping->address, mapping->size);
}

static void close_descriptor(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

static bool system_error(struct error *error, const char *path)
{
    memory_check_errno();
    error_set(error, "%s", strerror(errno));
    return error_prefix(error, "%s", path);
}

/* Returns the descriptor, or -1. */
static int open_regular(const char *path, uint64_t *size, struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        system_error(error, path);
    } else if (S_ISDIR(status.st_mode)) {
        error_set(error, "%s: is a directory, where a file is needed", path);
    } else if (!S_ISREG(status.st_mode)) {
        error_set(error, "%s: is a pipe or device; save it to a file first", path);
    } else {
        *size = (uint64_t)status.st_size;
        return descriptor;
    }
    close_descriptor(&descriptor);
    return -1;
}

static bool map_range(struct arena *arena, int descriptor, const char *path, struct range range,
                      struct bytes *content, struct error *error)
{
    const size_t lead = (size_t)(range.start % (uint64_t)sysconf(_SC_PAGESIZE));
    if (range.end - range.start > PTRDIFF_MAX - lead)
        return error_set(error, "%s: too large for this machine's address space", path);
    if (range.end == range.start)
        return true;
    struct mapping *mapping = ARENA_NEW(arena, struct mapping);
    mapping->size = (size_t)(range.end - range.start) + lead;
    mapping->address =
        mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, descriptor, (off_t)(range.start - lead));
    if (mapping->address == MAP_FAILED)
        return system_error(error, path);
    arena_defer(arena, unmap, mapping);
    *content = (struct bytes){(const uint8_t *)mapping->address + lead, mapping->size - lead};
    return true;
}

bool file_map(struct arena *arena, const char *path, struct bytes *content, struct error *error)
{
    uint64_t size = 0;
    const int descriptor ON_EXIT(close_descriptor) = open_regular(path, &size, error);
    *content = (struct bytes){(const uint8_t *)"", 0};
    return descriptor >= 0 &&
           map_range(arena, descriptor, path, (struct range){0, size}, content, error);
}

bool file_map_part(struct arena *arena, const char *path, uint64_t offset, uint64_t size,
                   struct bytes *content, struct error *error)
{
    uint64_t whole = 0;
    const int descriptor ON_EXIT(close_descriptor) = open_regular(path, &whole, error);
    *content = (struct bytes){(const uint8_t *)"", 0};
    if (descriptor < 0)
        return false;
    if (offset > whole || size > whole - offset)
        return error_set(error, "%s: the file shrank while it was being read", path);
    return map_range(arena, descriptor, path, (struct range){offset, offset + size}, content,
                     error);
}

static bool convert_utf16(struct arena *arena, struct bytes *content, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        memory_check_errno();
        return error_set(error, "is UTF-16, which this system cannot convert; save it as UTF-8");
    }
    const size_t capacity = content->size * 2;
    char *converted = arena_buffer(arena, capacity);
    char *from = (char *)content->data;
    char *to = converted;
    size_t from_left = content->size;
    size_t to_left = capacity;
    const size_t result = iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    if (result == (size_t)-1)
        return error_set(error, "invalid UTF-16 at offset %zu", content->size - from_left);
    *content = (struct bytes){(const uint8_t *)converted, capacity - to_left};
    return true;
}

static void unify_line_ends(char *text)
{
    char *to = strchr(text, '\r');
    if (!to)
        return;
    for (const char *from = to; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

char *file_decode_text(struct arena *arena, struct bytes content, struct error *error)
{
    if (content.size > FILE_TEXT_LIMIT) {
        error_set(error, "larger than the limit of %zu MB for a text file", FILE_TEXT_LIMIT >> 20);
        return NULL;
    }
    if (bytes_start_with(content, "\xff\xfe", 2) || bytes_start_with(content, "\xfe\xff", 2)) {
        if (!convert_utf16(arena, &content, error))
            return NULL;
    } else if (bytes_start_with(content, "\xef\xbb\xbf", 3)) {
        bytes_slice(content, 3, content.size - 3, &content);
    }
    if (content.size && memchr(content.data, '\0', content.size)) {
        error_set(error, "holds a NUL byte, so it is binary or UTF-16 without a byte-order mark");
        return NULL;
    }
    char *text = arena_substring(arena, (const char *)content.data, content.size);
    unify_line_ends(text);
    return text;
}

char *file_read_text(struct arena *arena, const char *path, struct error *error)
{
    SCOPED_ARENA(scratch);
    struct bytes content;
    if (!file_map(scratch, path, &content, error))
        return NULL;
    char *text = file_decode_text(arena, content, error);
    if (!text)
        error_prefix(error, "%s", path);
    return text;
}

/* Leaves the cause of a failure in errno. */
static bool write_and_close(int descriptor, struct bytes content)
{
    for (size_t done = 0; done < content.size;) {
        const ssize_t written = write(descriptor, content.data + done, content.size - done);
        if (written < 0 && errno != EINTR) {
            const int cause = errno;
            close(descriptor);
            errno = cause;
            return false;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return close(descriptor) == 0;
}

/* Not mkstemp, whose mode ignores the umask. */
static int create_beside(struct arena *arena, const char *path, const char **temporary)
{
    int descriptor = -1;
    unsigned attempt = 0;
    do {
        *temporary = arena_format(arena, "%s/.stackready-%ld-%u", path_directory(arena, path),
                                  (long)getpid(), attempt);
        descriptor = open(*temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST && ++attempt < 1000);
    return descriptor;
}

bool file_write(const char *path, struct bytes content, struct error *error)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if ((exists && !S_ISREG(status.st_mode)) || strcmp(path, "/dev/stdout") == 0) {
        const int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        return (descriptor >= 0 && write_and_close(descriptor, content)) ||
               system_error(error, path);
    }
    SCOPED_ARENA(arena);
    const char *temporary = NULL;
    const int descriptor = create_beside(arena, path, &temporary);
    if (descriptor < 0)
        return system_error(error, path);
    if (exists)
        (void)fchmod(descriptor, status.st_mode & 0777);
    if (write_and_close(descriptor, content) && rename(temporary, path) == 0)
        return true;
    system_error(error, path);
    unlink(temporary);
    return false;
}

char *file_real_path(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_string(arena, real);
    memory_check_errno();
    return NULL;
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_same(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
