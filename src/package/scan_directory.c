/*
 * Walks a directory tree, breadth first. Several directories are read at once, and then recorded
 * in the order of the walk, so the result does not depend on the threads.
 */
#include <sys/stat.h>

#include "package/listing.h"
#include "package/scan.h"

/* Their listings are all held in memory. */
#define DIRECTORIES_AT_ONCE 256

struct walk {
    struct scan *scan;
    struct arena *arena;
    struct map visited;
    string_list directories;
    string_list links; /* to directories; they come last, so that a real path is preferred */
};

struct visit {
    const char *path;
    struct arena *arena;
    struct listing listing;
};

/* False the second time. Reading a directory that cannot be reached will say why. */
static bool visit_once(struct walk *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    const uint64_t key[] = {status.st_dev, status.st_ino};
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
        slash[slash == path] = '\0';
        (void)visit_once(walk, path);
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

static void record_file(struct walk *walk, const struct listed_name *listed, const char *path)
{
    struct scan *scan = walk->scan;
    const enum content_kind kind = listed->content.kind;
    if (listed->failure)
        scan_problem(scan, path, "%s", strerror(listed->failure));
    else if (kind == CONTENT_ELF)
        scan_add_loose_file(scan, path, listed->size);
    else if (kind == CONTENT_ZIP || kind == CONTENT_STATIC_ARCHIVE)
        open_archive(scan, path, false);
    else if (kind == CONTENT_UNKNOWN && name_promises_package(listed->name))
        open_archive(scan, path, true);
    else if (listed->content.is_blank && name_promises_library(listed->name))
        scan_problem(scan, path, "not an ELF file: it starts with zeroes, as if half written");
    else if (is_missed_library(walk->arena, path, kind))
        scan_problem(scan, path, "%s", listed->content.complaint);
    else
        VECTOR_PUSH(scan->arena, &scan->inventory->other_files,
                    (struct other_file){arena_string(scan->arena, path), scan->input, false});
}

static void record_directory(struct walk *walk, const struct visit *visit)
{
    if (visit->listing.failure)
        scan_problem(walk->scan, visit->path, "%s", strerror(visit->listing.failure));
    SCOPED_TEXT(path);
    text_append(&path, visit->path);
    if (!string_ends_with(visit->path, "/"))
        text_append_char(&path, '/');
    const size_t length = path.length;
    VECTOR_EACH(listed, &visit->listing.names) {
        text_truncate(&path, length);
        text_append(&path, listed->name);
        string_list *queue = listed->kind == LISTED_DIRECTORY ? &walk->directories : &walk->links;
        if (listed->kind == LISTED_FILE)
            record_file(walk, listed, text_string(&path));
        else if (listed->kind != LISTED_OTHER)
            VECTOR_PUSH(walk->arena, queue, arena_string(walk->arena, text_string(&path)));
    }
}

static void read_directory(void *visits, size_t index)
{
    struct visit *visit = (struct visit *)visits + index;
    visit->arena = arena_new();
    visit->listing = listing_read(visit->arena, visit->path);
}

/* Takes up to `most` directories from the queue, from `*next` on. */
static void scan_some(struct walk *walk, const string_list *queue, size_t *next, size_t most)
{
    struct visit visits[DIRECTORIES_AT_ONCE];
    size_t count = 0;
    for (; count < most && *next < queue->count; ++*next)
        if (visit_once(walk, queue->items[*next]))
            visits[count++].path = queue->items[*next];
    parallel_for(count, read_directory, visits);
    for (size_t index = 0; index < count; index++) {
        record_directory(walk, &visits[index]);
        arena_free(visits[index].arena);
    }
}

void scan_directory(struct scan *scan, const char *path)
{
    SCOPED_ARENA(arena);
    struct walk walk = {.scan = scan, .arena = arena};
    exclude_ancestors(&walk, path);
    VECTOR_PUSH(arena, &walk.directories, path);
    for (size_t real = 0, link = 0; real < walk.directories.count || link < walk.links.count;) {
        if (real < walk.directories.count)
            scan_some(&walk, &walk.directories, &real, DIRECTORIES_AT_ONCE);
        else /* alone, as it may lead to the next link's directory by a real path */
            scan_some(&walk, &walk.links, &link, 1);
    }
}
