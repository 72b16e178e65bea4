/* Text files, however they were saved. */
#include <iconv.h>

#include "stackready/base/cursor.h"
#include "stackready/base/file.h"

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
