/* Layer 3: whether a symbol file describes a shipped one, and finding the file that does. */
#pragma once

#include "stackready/elf.h"
#include "stackready/package.h"

struct comparison {
    enum relation relation;
    const char *reason;    /* the deciding evidence, as a clause for the user */
    int64_t address_shift; /* of the code: the symbol file's address less the shipped one's */
    int64_t offset_shift;  /* the same for its place in the file */
};

struct comparison symbols_compare(struct arena *arena, const struct image *shipped,
                                  const struct image *symbols);

/* The candidates under some paths. Threads may share it. */
struct symbol_index;

/*
 * Indexes what `paths` hold (files, directories, zips, AARs), and the symbol copies inside
 * `inputs`, which may be NULL. Unreadable paths are added to `problems` as "PATH: cause".
 */
struct symbol_index *symbol_index_build(struct arena *arena, const string_list *paths,
                                        const struct inventory *inputs, string_list *problems);

struct symbol_choice {
    const char *path; /* NULL if no candidate was found */
    const struct image *image;
    struct comparison comparison;
    bool is_stub;      /* one of the NDK's link-time stubs, which hold no real code */
    string_list stale; /* other files of that name and ABI that do not match */
};

/*
 * The best candidate for a shipped file, by build id, name or .gnu_debuglink. Among equal
 * relations the one with the most debug info wins. The shipped file itself is no candidate.
 */
struct symbol_choice symbol_index_choose(struct arena *arena, const struct symbol_index *index,
                                         const struct member *member, const struct image *shipped);
