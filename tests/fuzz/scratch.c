/* The private folder that inputs are read in. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

#define NAME_START "\n==> "
#define NAME_END " <==\n"
#define FILE_COUNT_LIMIT 16

static char root[PATH_MAX];
static bool is_confined;

void require(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "failed: %s\n", what);
        abort();
    }
}

static bool may_open(const char *path)
{
    if (!is_confined)
        return true;
    SCOPED_ARENA(arena);
    const char *rest = string_after(path_normalise(arena, path_join(arena, root, path)), root);
    errno = ENOENT;
    return rest && (*rest == '/' || !*rest);
}

/* The linker sends the calls of the code under test here; see fuzz.mk. */
int real_open(const char *path, int flags, ...) __asm__("__real_open64");
int confined_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open64");
DIR *real_opendir(const char *path) __asm__("__real_opendir");
DIR *confined_opendir(const char *path) __asm__("__wrap_opendir");

int confined_open(const char *path, int flags, mode_t mode)
{
    return may_open(path) ? real_open(path, flags, mode) : -1;
}

DIR *confined_opendir(const char *path)
{
    return may_open(path) ? real_opendir(path) : NULL;
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    return place->level ? remove(path) : 0;
}

static void remove_root(void)
{
    (void)rmdir(root);
}

static void enter_root(void)
{
    const char *parent = getenv("TMPDIR");
    (void)snprintf(root, sizeof root, "%s/stackready-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(root) && chdir(root) == 0 && getcwd(root, sizeof root) && !atexit(remove_root),
            "making a scratch folder");
}

/* A name that cannot be used costs only its own file. */
static void save(struct arena *arena, const char *name, struct bytes content)
{
    if (*name == '/' || strstr(name, "..") || strlen(name) > NAME_MAX)
        return;
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        (void)mkdir(arena_substring(arena, name, (size_t)(slash - name)), 0700);
    FILE *file = fopen(name, "w");
    if (file)
        require(fwrite(content.data, 1, content.size, file) == content.size && !fclose(file),
                "saving the input");
}

/* Takes what precedes `mark`, or all if there is none. The mark is skipped. */
static struct bytes take_until(struct cursor *cursor, const char *mark)
{
    const uint8_t *start = cursor->bytes.data + cursor->offset;
    const uint8_t *end = memmem(start, cursor_left(cursor), mark, strlen(mark));
    const struct bytes taken =
        cursor_take(cursor, end ? (size_t)(end - start) : cursor_left(cursor));
    cursor_skip(cursor, end ? strlen(mark) : 0);
    return taken;
}

void target_run(const struct target *target, struct bytes input)
{
    if (!*root)
        enter_root();
    struct arena *arena = arena_new();
    struct cursor cursor = cursor_at(input, 0);
    save(arena, target->file, take_until(&cursor, NAME_START));
    for (unsigned count = 0; cursor_left(&cursor) && count < FILE_COUNT_LIMIT; count++) {
        const struct bytes name = take_until(&cursor, NAME_END);
        save(arena, arena_substring(arena, (const char *)name.data, name.size),
             take_until(&cursor, NAME_START));
    }
    is_confined = true;
    target->run(arena, target->file);
    is_confined = false;
    arena_free(arena);
    require(nftw(root, remove_inner, 8, FTW_DEPTH | FTW_PHYS) == 0, "emptying the scratch folder");
}
