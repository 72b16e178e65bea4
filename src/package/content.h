/* What a file is, told from its first bytes. */
#pragma once

#include "stackready/base.h"

#define CONTENT_HEAD_SIZE 32
#define ARCHIVE_ENTRY_LIMIT 1000000 /* of a zip or a static archive */

enum content_kind {
    CONTENT_UNKNOWN,
    CONTENT_ELF,
    CONTENT_ZIP,
    CONTENT_STATIC_ARCHIVE,
    CONTENT_EMPTY,
    CONTENT_LFS_POINTER,
    CONTENT_BITCODE,
    CONTENT_FOREIGN, /* a known format that is not read */
};

struct content_type {
    enum content_kind kind;
    const char *complaint; /* why it cannot be audited; NULL for the first four kinds */
    bool is_blank;         /* of unknown kind, and nothing but zeroes at its start */
};

struct content_type content_identify(struct bytes head);

/* What a name promises, which decides whether other content is worth a complaint. */
bool name_promises_library(const char *name);
bool name_promises_package(const char *name);
bool name_promises_zip(const char *name);
