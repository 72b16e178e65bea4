/* Walks a directory tree, reading only the first bytes of each file. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "package/content.h"
#include "package/scan.h"

struct walk {
    struct scan *scan;
    struct arena *arena;
    struct map visited;
    string_list directories;
    string_list links; /* to directories; they come last, so that a real path is preferred */
};

struct listed_name {
    const char *name;
    unsigned char type;
};

static bool visit_once(struct walk *walk, const struct stat *status)
{
    const uint64_t key[] = {status->st_dev, status->st_ino};
    struct map_entry *entry = map_enter(walk->arena, &walk->visited, key, sizeof key);
    const bool is_new = !entry->value;
    entry->value = walk;
    return is_new;
}

/* A link to a directory above the root would bring in everything beside it. */
static void exclude_ancestors(struct walk *walk, const char *root)
{
    SCOPED_ARENA(scratch);
    char *path = file_real_path(scratch, root);
    if (!path)
        return;
    for (char *slash = strrchr(path, '/'); slash && path[1]; slash = strrchr(path, '/')) {
        struct stat status;
        slash[slash == path] = '\0';
        if (stat(path, &status) == 0)
            visit_once(walk, &status);
    }
}

static void open_archive(struct scan *scan, const char *path, bool must_be_zip)
{
    SCOPED_ARENA(scratch);
    struct bytes content;
    struct error error;
    if (!file_map(scratch, path, &content, &error))
        scan_problem(scan, NULL, "%s", error.message);
    else if (must_be_zip && !zip_has_directory(content))
        scan_problem(scan, path, "not a zip file, as its name promises");
    else
        scan_archive(scan, path, content, false);
}

static bool is_missed_library(struct arena *arena, const char *path, enum content_kind kind)
{
    if (kind == CONTENT_LFS_POINTER)
        return name_promises_library(path) || name_promises_package(path);
    return kind == CONTENT_EMPTY &&
           (name_promises_package(path) ||
            (name_promises_library(path) &&
             abi_from_name(path_base(path_directory(arena, path))) != ABI_ANY));
}

static void scan_file(struct walk *walk, int directory, const char *name, const char *path)
{
    struct scan *scan = walk->scan;
    uint8_t head[CONTENT_HEAD_SIZE];
    const int descriptor = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    const ssize_t size = descriptor < 0 ? -1 : read(descriptor, head, sizeof head);
    if (size < 0) {
        scan_problem(scan, path, "%s", strerror(errno));
    } else {
        const struct content_type type = content_identify((struct bytes){head, (size_t)size});
        struct stat status;
        if (type.kind == CONTENT_ELF && fstat(descriptor, &status) == 0)
            scan_add_loose_file(scan, path, (uint64_t)status.st_size);
        else if (type.kind == CONTENT_ZIP || type.kind == CONTENT_STATIC_ARCHIVE)
            open_archive(scan, path, false);
        else if (type.kind == CONTENT_UNKNOWN && name_promises_package(name))
            open_archive(scan, path, true);
        else if (is_missed_library(walk->arena, path, type.kind))
            scan_problem(scan, path, "%s", type.complaint);
        else
            VECTOR_PUSH(scan->arena, &scan->inventory->other_files,
                        (struct other_file){arena_string(scan->arena, path), scan->input, false});
    }
    if (descriptor >= 0)
        close(descriptor);
}

/* Pipes, devices and dangling links are passed over. */
static void scan_name(struct walk *walk, int directory, struct listed_name listed, const char *path)
{
    struct stat status;
    if (listed.type == DT_UNKNOWN &&
        fstatat(directory, listed.name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        listed.type = (unsigned char)IFTODT(status.st_mode);
    const bool is_link = listed.type == DT_LNK;
    if (is_link && fstatat(directory, listed.name, &status, 0) == 0)
        listed.type = (unsigned char)IFTODT(status.st_mode);
    string_list *queue = is_link ? &walk->links : &walk->directories;
    if (listed.type == DT_DIR)
        VECTOR_PUSH(walk->arena, queue, arena_string(walk->arena, path));
    else if (listed.type == DT_REG)
        scan_file(walk, directory, listed.name, path);
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(((const struct listed_name *)first)->name,
                  ((const struct listed_name *)second)->name);
}

static void scan_listing(struct walk *walk, DIR *directory, int descriptor, const char *path)
{
    SCOPED_ARENA(scratch);
    VECTOR(struct listed_name) names = {0};
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (!string_equal(name, ".") && !string_equal(name, "..") && !string_equal(name, ".git"))
            VECTOR_PUSH(scratch, &names,
                        (struct listed_name){arena_string(scratch, name), entry->d_type});
    }
    VECTOR_SORT(&names, compare_names);
    SCOPED_TEXT(child);
    text_append(&child, path);
    if (!string_ends_with(path, "/"))
        text_append_char(&child, '/');
    const size_t length = child.length;
    VECTOR_EACH(listed, &names) {
        text_truncate(&child, length);
        text_append(&child, listed->name);
        scan_name(walk, descriptor, *listed, text_string(&child));
    }
}

static void scan_one_directory(struct walk *walk, const char *path)
{
    DIR *directory = opendir(path);
    struct stat status;
    if (!directory) {
        scan_problem(walk->scan, path, "%s", strerror(errno));
        return;
    }
    const int descriptor = dirfd(directory);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && visit_once(walk, &status))
        scan_listing(walk, directory, descriptor, path);
    closedir(directory);
}

void scan_directory(struct scan *scan, const char *path)
{
    SCOPED_ARENA(arena);
    struct walk walk = {.scan = scan, .arena = arena};
    exclude_ancestors(&walk, path);
    scan_one_directory(&walk, path);
    for (size_t real = 0, link = 0; real < walk.directories.count || link < walk.links.count;) {
        scan_one_directory(&walk, real < walk.directories.count ? walk.directories.items[real++]
                                                                : walk.links.items[link++]);
    }
}
