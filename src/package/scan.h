/* The state of one inventory_scan. */
#pragma once

#include "package/member.h"

#define ARCHIVE_NESTING_LIMIT 8
/* A file's native code and archives may inflate to the floor plus this many times its size. */
#define INFLATION_RATIO_LIMIT 100
#define INFLATION_FLOOR ((uint64_t)256 << 20)

/* A package before the split APKs are joined. */
struct found_package {
    struct package package;
    size_t input;
    const char *set;              /* the plain zip that holds this APK, or NULL */
    const char *manifest_problem; /* it counts only if there is native code */
    struct found_package *base;   /* the package that this one joins, or itself */
};

struct scan {
    struct arena *arena;
    struct inventory *inventory;
    struct zip_peeker *peeker;
    VECTOR(struct found_package *) packages;
    size_t input;
    const char *only;     /* the one member that was asked for, or NULL */
    bool found_only;      /* it exists */
    uint64_t inflation;   /* the bytes that the current file may still inflate to */
    size_t entry_count;   /* in all archives of the current file */
    bool exceeded_limits; /* the current file has been refused */
};

/* A file on disk or in an archive, with what the archives around it say of it. */
struct place {
    struct member member;
    struct found_package *owner;
    const char *file;               /* the file on disk that `mapped` is, or NULL */
    struct bytes mapped;            /* its bytes */
    struct shared_mapping *mapping; /* of the static archive around it, or NULL */
    unsigned depth;
    bool is_expected; /* it was named, or is part of what was; so its faults are problems */
};

void scan_problem(struct scan *scan, const char *path, const char *format, ...) PRINTF_LIKE(3, 4);
/* `source` needs only its place and coding. Paths are copied. */
void scan_add_member(struct scan *scan, const struct place *place, struct member_source source);
/* A file on disk that is an ELF file as a whole. */
void scan_add_loose_file(struct scan *scan, const char *path, uint64_t size);
/* A zip file or static archive on disk, mapped as `content`. */
void scan_archive(struct scan *scan, const char *path, struct bytes content, bool is_named);
void scan_directory(struct scan *scan, const char *path);

/* Joins split APKs, gives each member its package, and lists those that have members. */
void scan_join_packages(struct scan *scan);
