#include "package/member.h"

#include <pthread.h>

struct shared_mapping {
    uint64_t offset;
    uint64_t size;
    pthread_mutex_t lock;
    size_t users;
    struct arena *arena; /* holds `content` while there are users */
    struct bytes content;
};

struct shared_mapping *shared_mapping_new(struct arena *arena, uint64_t offset, uint64_t size)
{
    struct shared_mapping *mapping = ARENA_NEW(arena, struct shared_mapping);
    *mapping = (struct shared_mapping){offset, size, PTHREAD_MUTEX_INITIALIZER};
    return mapping;
}

static void leave_mapping(void *object)
{
    struct shared_mapping *mapping = object;
    (void)pthread_mutex_lock(&mapping->lock);
    if (--mapping->users == 0) {
        arena_free(mapping->arena);
        mapping->content = (struct bytes){NULL, 0};
    }
    (void)pthread_mutex_unlock(&mapping->lock);
}

static bool load_shared(struct arena *arena, const struct member_source *source,
                        struct bytes *content, struct error *error)
{
    struct shared_mapping *mapping = source->mapping;
    (void)pthread_mutex_lock(&mapping->lock);
    if (mapping->users++ == 0)
        mapping->arena = arena_new();
    const bool is_mapped =
        mapping->content.size || file_map_part(mapping->arena, source->file, mapping->offset,
                                               mapping->size, &mapping->content, error);
    bytes_slice(mapping->content, source->offset - mapping->offset, source->stored_size, content);
    (void)pthread_mutex_unlock(&mapping->lock);
    arena_defer(arena, leave_mapping, mapping);
    return is_mapped;
}

bool member_load(struct arena *arena, const struct member *member, struct bytes *content,
                 struct error *error)
{
    const struct member_source *source = member->source;
    if (source->mapping)
        return load_shared(arena, source, content, error);
    SCOPED_ARENA(scratch);
    struct arena *holder = source->coding.deflated || source->must_copy ? scratch : arena;
    *content = (struct bytes){source->copy, (size_t)source->stored_size};
    if (source->file &&
        !file_map_part(holder, source->file, source->offset, source->stored_size, content, error))
        return false;
    if (source->must_copy)
        content->data = arena_copy(arena, content->data, content->size);
    return !source->in_zip || zip_extract(arena, *content, source->coding, content, error) ||
           error_prefix(error, "%s", member->path);
}
