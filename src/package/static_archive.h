/* Static archives in GNU, BSD and thin form. */
#pragma once

#include "stackready/base.h"

#define STATIC_ARCHIVE_NAME_LIMIT 4096

struct archived_file {
    const char *name;     /* in a thin archive, a path from the archive's directory */
    struct bytes content; /* empty in a thin archive */
};

struct static_archive {
    bool is_thin;
    VECTOR(struct archived_file) files;
};

/* On failure, `archive` holds the files before the damage. The error names no file. */
bool static_archive_read(struct arena *arena, struct bytes content, struct static_archive *archive,
                         struct error *error);
