/* Where a member's bytes are. Files are opened again on loading, so a scan holds none open. */
#pragma once

#include "package/zip.h"
#include "stackready/package.h"

/*
 * All objects of a static archive are loaded at once, and Linux allows a process about 65,000
 * mappings. So they share one. Those of a thin archive cannot, and past this many they are copied.
 */
#define THIN_MAPPING_LIMIT 256

struct member_source {
    const char *file; /* NULL if the member came out of a deflated archive */
    uint64_t offset;
    uint64_t stored_size;
    const uint8_t *copy;            /* the stored bytes, if there is no file */
    struct shared_mapping *mapping; /* of a part of the file that holds the member, or NULL */
    bool must_copy;
    bool in_zip;
    struct zip_coding coding;
    size_t order; /* of discovery, to tell members of one name apart */
    struct found_package *owner;
};

/* A part of a file that is mapped only while a member in it is loaded. */
struct shared_mapping *shared_mapping_new(struct arena *arena, uint64_t offset, uint64_t size);
