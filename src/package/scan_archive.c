/* Finds the ELF files in zip files and static archives, however they nest. */
#include <inttypes.h>

#include "package/content.h"
#include "package/manifest.h"
#include "package/scan.h"
#include "package/static_archive.h"

static void scan_container(struct scan *scan, const struct place *place, struct bytes content);

static bool leads_to(const char *outer, const char *inner)
{
    const char *rest = string_after(inner, outer);
    return rest && (!*rest || *rest == '/' || string_starts_with(rest, "!/"));
}

static bool is_wanted(struct scan *scan, const char *path)
{
    if (!scan->only)
        return true;
    const bool is_inside = leads_to(scan->only, path);
    scan->found_only |= is_inside;
    return is_inside || leads_to(path, scan->only);
}

static struct member_source locate(struct scan *scan, const struct place *place,
                                   struct bytes stored)
{
    struct member_source source = {.file = place->file, .stored_size = stored.size};
    if (place->file)
        source.offset = (uint64_t)(stored.data - place->mapped.data);
    else
        source.copy = arena_copy(scan->arena, stored.data, stored.size);
    return source;
}

static void refuse(struct scan *scan, const char *path, const char *what, uint64_t limit,
                   const char *unit)
{
    scan_problem(scan, path, "%s the limit of %" PRIu64 " %s", what, limit, unit);
    scan->exceeded_limits = true;
}

static bool count_entries(struct scan *scan, const char *path, size_t count)
{
    scan->entry_count += count;
    if (scan->entry_count > ARCHIVE_ENTRY_LIMIT)
        refuse(scan, path, "the nested archives hold more than", ARCHIVE_ENTRY_LIMIT, "entries");
    return !scan->exceeded_limits;
}

static bool may_inflate(struct scan *scan, const char *path, struct zip_coding coding)
{
    if (!coding.deflated)
        return true;
    if (coding.size > ZIP_INFLATED_LIMIT)
        refuse(scan, path, "inflates past", ZIP_INFLATED_LIMIT >> 30, "GB");
    else if (coding.size > scan->inflation)
        refuse(scan, path, "a likely zip bomb: the file inflates past", INFLATION_RATIO_LIMIT,
               "times its size");
    else
        scan->inflation -= coding.size;
    return !scan->exceeded_limits;
}

/* A thin archive only names its objects. */
static bool find_thin_member(struct scan *scan, struct arena *arena, struct place *place,
                             struct archived_file *file)
{
    struct error error;
    place->file = path_join(scan->arena, path_directory(arena, place->file), file->name);
    if (!file_map(arena, place->file, &file->content, &error)) {
        scan_problem(scan, place->member.archive, "a member of this thin archive is missing: %s",
                     error.message);
        return false;
    }
    place->mapped = file->content;
    return true;
}

static struct content_type scan_archived_file(struct scan *scan, struct place place,
                                              const struct static_archive *archive,
                                              const struct archived_file *listed)
{
    SCOPED_ARENA(scratch);
    struct archived_file file = *listed;
    place.member.path = arena_format(scratch, "%s!/%s", place.member.path, file.name);
    if (!is_wanted(scan, place.member.path) ||
        (archive->is_thin && !find_thin_member(scan, scratch, &place, &file)))
        return (struct content_type){CONTENT_UNKNOWN, NULL};
    const struct content_type type = content_identify(file.content);
    if (type.kind == CONTENT_ELF) {
        struct member_source source = locate(scan, &place, file.content);
        source.mapping = place.mapping;
        source.must_copy = archive->is_thin && listed - archive->files.items >= THIN_MAPPING_LIMIT;
        place.member.size = file.content.size;
        scan_add_member(scan, &place, source);
    }
    return type;
}

static void scan_static_archive(struct scan *scan, struct place place, struct bytes content)
{
    SCOPED_ARENA(scratch);
    const char *path = place.member.path;
    struct static_archive archive;
    struct error error;
    if (!static_archive_read(scratch, content, &archive, &error))
        scan_problem(scan, path, "%s", error.message);
    if (archive.is_thin && place.depth) {
        if (place.is_expected)
            scan_problem(scan, path, "a thin archive, which only names objects that are elsewhere");
        return;
    }
    if (!count_entries(scan, path, archive.files.count))
        return;
    place.member.archive = arena_string(scan->arena, path);
    if (place.file && !archive.is_thin)
        place.mapping = shared_mapping_new(
            scan->arena, (uint64_t)(content.data - place.mapped.data), content.size);
    size_t bitcode_count = 0;
    const char *complaint = NULL;
    VECTOR_EACH(file, &archive.files) {
        const struct content_type type = scan_archived_file(scan, place, &archive, file);
        if (type.kind == CONTENT_BITCODE) {
            bitcode_count++;
            complaint = type.complaint;
        }
    }
    if (bitcode_count && place.is_expected)
        scan_problem(scan, path, "%zu of its members %s %s", bitcode_count,
                     bitcode_count == 1 ? "is" : "are", complaint);
}

/* lib/ABI/ in an APK or a bundle's module, jni/ABI/ and prefab's android.ABI/ in an AAR. */
static enum abi folder_abi(struct arena *arena, const char *entry)
{
    const char *folder = path_directory(arena, entry);
    const char *prefab = string_after(path_base(folder), "android.");
    if (prefab)
        return abi_from_name(prefab);
    const char *above = path_base(path_directory(arena, folder));
    const bool names_abi = string_equal(above, "lib") || string_equal(above, "jni") ||
                           string_equal(above, ".") || string_ends_with(above, ".debugsymbols");
    return names_abi ? abi_from_name(path_base(folder)) : ABI_ANY;
}

static struct place enter_entry(struct arena *arena, struct place place,
                                const struct zip_entry *entry)
{
    struct member *member = &place.member;
    member->path = arena_format(arena, "%s!/%s", member->path, entry->name);
    member->entry = entry->name;
    member->size = entry->coding.size;
    member->compressed = entry->coding.deflated;
    member->data_offset = entry->data_offset;
    member->folder_abi = folder_abi(arena, entry->name);
    member->is_symbol_copy |= string_starts_with(entry->name, "prefab/") ||
                              string_starts_with(entry->name, "BUNDLE-METADATA/");
    place.depth++;
    return place;
}

static void scan_nested(struct scan *scan, struct arena *arena, struct place place,
                        const struct zip_entry *entry)
{
    const char *path = place.member.path;
    struct bytes content;
    struct error error;
    if (place.depth >= ARCHIVE_NESTING_LIMIT) {
        refuse(scan, path, "archives are nested past", ARCHIVE_NESTING_LIMIT, "levels");
        return;
    }
    if (!may_inflate(scan, path, entry->coding))
        return;
    if (!zip_extract(arena, entry->stored, entry->coding, &content, &error)) {
        scan_problem(scan, path, "%s", error.message);
        return;
    }
    if (entry->coding.deflated)
        place.file = NULL;
    /* An app's assets and jars are its own business. */
    place.is_expected &= place.owner->package.kind == PACKAGE_ZIP &&
                         (name_promises_zip(path) || name_promises_library(path));
    scan_container(scan, &place, content);
}

static void scan_entry(struct scan *scan, const struct place *outer, const struct zip_entry *entry,
                       struct content_type type)
{
    SCOPED_ARENA(scratch);
    const struct place place = enter_entry(scratch, *outer, entry);
    const char *path = place.member.path;
    if (!is_wanted(scan, path))
        return;
    if (type.kind == CONTENT_ZIP || type.kind == CONTENT_STATIC_ARCHIVE) {
        scan_nested(scan, scratch, place, entry);
    } else if (type.kind != CONTENT_ELF) {
        const bool is_installed = place.member.folder_abi != ABI_ANY;
        if (is_installed || type.kind == CONTENT_LFS_POINTER || string_equal(path, scan->only) ||
            (outer->owner->package.kind == PACKAGE_ZIP && name_promises_package(path)))
            scan_problem(scan, path, "%s",
                         type.complaint ? type.complaint : "neither an ELF file nor an archive");
    } else if (may_inflate(scan, path, entry->coding)) {
        struct member_source source = locate(scan, &place, entry->stored);
        source.in_zip = true;
        source.coding = entry->coding;
        scan_add_member(scan, &place, source);
    }
}

static bool promises_code(const struct zip_entry *entry)
{
    /* macOS adds a "._" file of attributes for each real one. */
    return (name_promises_library(entry->name) || name_promises_package(entry->name)) &&
           !string_starts_with(path_base(entry->name), "._");
}

static void scan_entries(struct scan *scan, struct arena *arena, const struct place *place,
                         const struct zip *zip)
{
    bool has_complained = !place->is_expected;
    VECTOR_EACH(entry, &zip->entries) {
        if (scan->exceeded_limits)
            return;
        struct bytes head = {NULL, 0};
        const char *defect = entry->defect;
        if (!defect && !zip_peek(scan->peeker, entry, &head))
            defect = "damaged zip entry: it cannot be inflated";
        if (!defect) {
            const struct content_type type = content_identify(head);
            if (type.kind == CONTENT_ELF || type.kind == CONTENT_ZIP ||
                type.kind == CONTENT_STATIC_ARCHIVE || promises_code(entry) || scan->only)
                scan_entry(scan, place, entry, type);
        } else if (promises_code(entry) || !has_complained) {
            /* Any entry may be code, but one line is enough to say that some were not read. */
            const char *path = arena_format(arena, "%s!/%s", place->member.path, entry->name);
            if (is_wanted(scan, path)) {
                scan_problem(scan, path, "%s", defect);
                has_complained = true;
            }
        }
    }
}

static enum package_kind classify(struct scan *scan, const char *path, const struct zip *zip,
                                  const struct zip_entry **manifest)
{
    struct bytes head;
    *manifest = zip_find(zip, "base/manifest/AndroidManifest.xml");
    if (*manifest || zip_find(zip, "BundleConfig.pb"))
        return PACKAGE_AAB;
    *manifest = zip_find(zip, "AndroidManifest.xml");
    if (*manifest && !(*manifest)->defect && zip_peek(scan->peeker, *manifest, &head) &&
        manifest_is_binary(head))
        return PACKAGE_APK;
    if (string_ends_with(path, ".apk"))
        return PACKAGE_APK;
    if (string_ends_with(path, ".aab"))
        return PACKAGE_AAB;
    return *manifest || string_ends_with(path, ".aar") ? PACKAGE_AAR : PACKAGE_ZIP;
}

static void add_manifest(struct arena *arena, struct found_package *found, const struct zip *zip,
                         const struct zip_entry *entry)
{
    struct package *package = &found->package;
    struct manifest manifest;
    struct error error;
    if (!manifest_read(arena, zip, entry, package->kind, &manifest, &error)) {
        found->manifest_problem =
            arena_format(arena, "%s!/%s: %s", package->path, entry->name, error.message);
        return;
    }
    package->manifest = arena_copy(arena, &manifest, sizeof manifest);
    package->app_id = manifest.package_name;
}

/* A plain zip inside a package, such as a jar, is part of that package. */
static struct found_package *find_owner(struct scan *scan, const struct place *place,
                                        const struct zip *zip)
{
    const char *path = place->member.path;
    const struct zip_entry *entry = NULL;
    const enum package_kind kind = classify(scan, path, zip, &entry);
    if (kind == PACKAGE_ZIP && place->owner)
        return place->owner;
    struct found_package *found = ARENA_NEW(scan->arena, struct found_package);
    found->package = (struct package){.path = arena_string(scan->arena, path), .kind = kind};
    found->input = scan->input;
    found->base = found;
    if (place->owner && place->owner->package.kind == PACKAGE_ZIP)
        found->set = place->owner->package.path;
    if (entry && may_inflate(scan, path, entry->coding))
        add_manifest(scan->arena, found, zip, entry);
    VECTOR_PUSH(scan->arena, &scan->packages, found);
    return found;
}

static void scan_zip(struct scan *scan, struct place place, struct bytes content)
{
    SCOPED_ARENA(scratch);
    const char *path = place.member.path;
    struct zip zip;
    struct error error;
    if (!zip_read(scratch, content, &zip, &error)) {
        if (place.is_expected || (!place.depth && name_promises_package(path)))
            scan_problem(scan, path, "%s", error.message);
        return;
    }
    if (!count_entries(scan, path, zip.entries.count))
        return;
    place.owner = find_owner(scan, &place, &zip);
    scan_entries(scan, scratch, &place, &zip);
}

static void scan_container(struct scan *scan, const struct place *place, struct bytes content)
{
    if (content_identify(content).kind == CONTENT_STATIC_ARCHIVE)
        scan_static_archive(scan, *place, content);
    else
        scan_zip(scan, *place, content);
}

void scan_archive(struct scan *scan, const char *path, struct bytes content, bool is_named)
{
    const char *file = arena_string(scan->arena, path);
    const struct place place = {
        .member = {.path = file}, .file = file, .mapped = content, .is_expected = is_named};
    scan->inflation = INFLATION_FLOOR + (uint64_t)content.size * INFLATION_RATIO_LIMIT;
    scan->entry_count = 0;
    scan->exceeded_limits = false;
    scan_container(scan, &place, content);
}
