#include "device/fetch.h"

#include <errno.h>
#include <sys/stat.h>

struct finder {
    struct arena *arena;
    struct map paths;
    const struct mapping *last; /* most words of a stack that are code lie in the same one */
};

static void note_address(struct finder *finder, const struct sample *sample, uint64_t address)
{
    const struct mapping *mapping = address_space_find(sample->space, address);
    if (!mapping || mapping == finder->last || !mapping->executable ||
        mapping->file->kind != MAPPED_NATIVE)
        return;
    finder->last = mapping;
    const char *path = mapping->file->apk ? mapping->file->apk : mapping->file->path;
    if (path[0] == '/')
        map_put(finder->arena, &finder->paths, path, NULL);
}

/* Unwinding needs the files before it can name them, so any word may be a return address. */
static void note_sample(void *context, const struct recording *recording,
                        const struct sample *sample)
{
    (void)recording;
    const uint64_t address_mask = (UINT64_C(1) << 48) - 1;
    const uint64_t android_mask = (UINT64_C(1) << 39) - 1; /* above it, a signature may start */
    for (size_t i = 0; i < sample->depth; i++)
        note_address(context, sample, sample->addresses[i]);
    for (size_t i = 0; sample->registers && i < SAMPLE_REGISTER_COUNT; i++)
        note_address(context, sample, sample->registers->values[i]);
    for (struct cursor words = cursor_at(sample->stack, 0); cursor_left(&words);) {
        const uint64_t word = cursor_word(&words, abi_is_64_bit(sample->abi));
        note_address(context, sample, word & address_mask);
        if (sample->abi == ABI_ARM64 && sample->registers && sample->registers->sp <= android_mask)
            note_address(context, sample, word & android_mask);
    }
}

static void note_unreadable(const struct session *session, const char *path, const char *reason)
{
    VECTOR_PUSH(session->arena, &session->result->notices,
                arena_format(session->arena, "cannot read %s: %s", path, reason));
}

static bool fetch(struct session *session, struct grading *grading, const char *path,
                  struct error *error)
{
    struct arena *arena = session->arena;
    /* A directory for each keeps its name, which only its last part may choose. */
    const char *directory =
        arena_format(arena, "%s/file-%zu", session->link.host_directory, grading->files.count);
    if (mkdir(directory, 0700) != 0 && errno != EEXIST)
        return file_error(error, directory);
    const char *copy = arena_format(arena, "%s/%s", directory, path_base(path));
    struct process_result result;
    if (!link_run(&session->link, WORDS("cat", path), copy, &result, error))
        return false;
    if (process_succeeded(&result))
        VECTOR_PUSH(arena, &grading->files, (struct device_file){copy, path, path});
    else
        note_unreadable(session, path, link_complaint(arena, &result));
    return true;
}

/* A process in a container may have another file at the path than we do. */
static const char *local_path(const struct session *session, const char *path)
{
    const char *own = arena_format(session->arena, "/proc/%u/root%s", session->options->pid, path);
    return session->options->pid && file_is_regular(own) && !file_is_same(own, path) ? own : path;
}

bool fetch_sampled_files(struct session *session, struct grading *grading, struct error *error)
{
    SCOPED_ARENA(scratch);
    struct finder finder = {.arena = session->arena};
    const struct recording_listener listener = {.context = &finder, .sample = note_sample};
    if (!grading_write(grading, error) ||
        !recording_read(scratch, grading->options.path, &listener, error))
        return false;
    VECTOR_EACH(entry, &finder.paths.entries) {
        const char *path = entry->key;
        const char *here = session->link.adb ? NULL : local_path(session, path);
        if (string_ends_with(path, " (deleted)")) {
            note_unreadable(session, path,
                            "it was removed or replaced after it was loaded; "
                            "restart the process, and probe again");
        } else if (!here) {
            if (!fetch(session, grading, path, error))
                return false;
        } else if (file_is_regular(here)) {
            VECTOR_PUSH(session->arena, &grading->files, (struct device_file){here, path, path});
        } else {
            note_unreadable(session, path, "it is gone, or in another mount namespace");
        }
    }
    return true;
}
