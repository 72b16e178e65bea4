/* Reading and writing files. Errors name the path. */
#pragma once

#include "stackready/base/error.h"
#include "stackready/base/lists.h"

/* "PATH: " and the cause in errno; it returns false. Lack of memory ends the process instead. */
bool file_error(struct error *error, const char *path);

/* For ON_EXIT: closes a descriptor unless it is negative, and leaves errno as it was. */
void descriptor_guard(const int *descriptor);

/* Maps a regular file read-only until the arena is freed. Never blocks on a FIFO or device. */
bool file_map(struct arena *arena, const char *path, struct bytes *content, struct error *error);
/* The same for one part of it, at a cost that follows the part's size and not the file's. */
bool file_map_part(struct arena *arena, const char *path, uint64_t offset, uint64_t size,
                   struct bytes *content, struct error *error);

#define FILE_TEXT_LIMIT ((size_t)1 << 30)

/*
 * Text as people save it (a byte-order mark, UTF-16, CRLF), as a NUL-terminated string with "\n"
 * line ends. NULL for binary data. The error of the first does not name a file.
 */
char *file_decode_text(struct arena *arena, struct bytes content, struct error *error);
char *file_read_text(struct arena *arena, const char *path, struct error *error);

/* Replaces `path` whole or not at all. A device or pipe, such as /dev/stdout, is just written. */
bool file_write(const char *path, struct bytes content, struct error *error);

/*
 * Adds the paths that match a shell pattern, sorted. Returns the work done, which is about one for
 * each directory entry. If that is over `work_limit`, it gave up and added nothing.
 */
size_t file_match(struct arena *arena, const char *pattern, size_t work_limit, string_list *paths);

/* Adds the names in a directory, without "." and "..", and sorts the list. */
bool file_list(struct arena *arena, const char *directory, string_list *names, struct error *error);

/* The absolute path without symbolic links; NULL, with the cause in errno, if there is none. */
char *file_real_path(struct arena *arena, const char *path);

bool file_is_regular(const char *path);
bool file_is_directory(const char *path);
/* Whether both paths lead to one file that exists. */
bool file_is_same(const char *first, const char *second);
