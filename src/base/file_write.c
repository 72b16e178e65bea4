/* Writing a file whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stackready/base/file.h"
#include "stackready/base/path.h"

/* Leaves the cause of a failure in errno. */
static bool write_and_close(int descriptor, struct bytes content)
{
    for (size_t done = 0; done < content.size;) {
        const ssize_t written = write(descriptor, content.data + done, content.size - done);
        if (written < 0 && errno != EINTR) {
            descriptor_guard(&descriptor);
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
        return (descriptor >= 0 && write_and_close(descriptor, content)) || file_error(error, path);
    }
    SCOPED_ARENA(arena);
    const char *temporary = NULL;
    const int descriptor = create_beside(arena, path, &temporary);
    if (descriptor < 0)
        return file_error(error, path);
    if (exists)
        (void)fchmod(descriptor, status.st_mode & 0777);
    if (write_and_close(descriptor, content) && rename(temporary, path) == 0)
        return true;
    file_error(error, path);
    unlink(temporary);
    return false;
}
