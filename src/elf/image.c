/* Opening an image, and finding things in it by name, type or address. */
#include "elf/internal.h"

#define EXPORT_SAMPLE_LIMIT 256

struct bytes strings_trim(struct bytes table)
{
    const uint8_t *last = table.size ? memrchr(table.data, '\0', table.size) : NULL;
    return (struct bytes){table.data, last ? (size_t)(last - table.data) + 1 : 0};
}

const struct section *image_section(const struct image *image, const char *name)
{
    VECTOR_EACH(section, &image->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const struct section *image_section_of_type(const struct image *image, uint32_t type)
{
    VECTOR_EACH(section, &image->sections)
        if (section->type == type)
            return section;
    return NULL;
}

const struct segment *image_segment(const struct image *image, uint32_t type)
{
    VECTOR_EACH(segment, &image->segments)
        if (segment->type == type)
            return segment;
    return NULL;
}

/* It runs for every branch, so it has a search of its own. */
const struct code_region *image_code_at(const struct image *image, uint64_t address)
{
    for (size_t low = 0, high = image->code.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct code_region *region = &image->code.items[middle];
        if (address < region->address)
            high = middle;
        else if (address - region->address >= region->size)
            low = middle + 1;
        else
            return region;
    }
    return NULL;
}

struct bytes image_bytes_at(const struct image *image, uint64_t address)
{
    struct bytes rest = {NULL, 0};
    if (image->is_debug_only)
        return rest;
    VECTOR_EACH(segment, &image->segments) {
        const uint64_t skipped = address - segment->address;
        if (segment->type == PT_LOAD && skipped < segment->file_size) {
            bytes_slice(image->bytes, segment->offset + skipped, segment->file_size - skipped,
                        &rest);
            break;
        }
    }
    return rest;
}

bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address)
{
    VECTOR_EACH(segment, &image->segments) {
        if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

static bool names_plt(const char *name)
{
    return string_equal(name, ".plt") || string_equal(name, ".iplt") ||
           string_starts_with(name, ".plt.");
}

static int compare_regions(const void *first, const void *second)
{
    const struct code_region *a = first;
    const struct code_region *b = second;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->offset, b->offset);
}

/* The loader ignores section headers, so obfuscators falsify them; the segments cannot lie. */
static bool is_loaded_as_stated(const struct image *image, const struct section *section)
{
    const struct bytes loaded = image_bytes_at(image, section->address);
    return loaded.data == section->content.data && loaded.size >= section->size;
}

static bool list_code_sections(struct arena *arena, struct image *image)
{
    const uint64_t wanted = SHF_ALLOC | SHF_EXECINSTR;
    VECTOR_EACH(section, &image->sections) {
        if ((section->flags & wanted) != wanted || section->size == 0)
            continue;
        if (!image->is_debug_only && section->type == SHT_NOBITS)
            continue;
        if (!image->is_debug_only && image->kind != IMAGE_OBJECT &&
            !is_loaded_as_stated(image, section))
            return false;
        VECTOR_PUSH(arena, &image->code,
                    (struct code_region){section->address, section->offset, section->size,
                                         section->content, names_plt(section->name), false});
    }
    VECTOR_SORT(&image->code, compare_regions);
    return image->code.count || image->is_debug_only || image->kind == IMAGE_OBJECT ||
           image_section(image, ".text");
}

static bool is_executable(const struct image *image, uint64_t address)
{
    VECTOR_EACH(segment, &image->segments)
        if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
            return segment->flags & PF_X;
    return false;
}

/* Whether the sections leave out much of what is exported. Assembly may put a little elsewhere. */
static bool sections_hide_code(const struct image *image)
{
    const size_t count = image->is_debug_only ? 0 : image_symbol_count(image, SYMBOLS_DYNAMIC);
    size_t functions = 0;
    size_t hidden = 0;
    for (size_t index = 0; index < count; index += 1 + count / EXPORT_SAMPLE_LIMIT) {
        const struct symbol symbol = image_symbol(image, SYMBOLS_DYNAMIC, index);
        if (!symbol.defined || symbol.type != STT_FUNC || !symbol.size)
            continue;
        functions++;
        hidden += !image_code_at(image, symbol.value) && is_executable(image, symbol.value);
    }
    return hidden * 4 > functions;
}

static void list_code_segments(struct arena *arena, struct image *image)
{
    image->code.count = 0;
    VECTOR_EACH(segment, &image->segments) {
        struct bytes content;
        if (segment->type == PT_LOAD && (segment->flags & PF_X) && segment->file_size &&
            bytes_slice(image->bytes, segment->offset, segment->file_size, &content))
            VECTOR_PUSH(arena, &image->code,
                        (struct code_region){segment->address, segment->offset, content.size,
                                             content, false, true});
    }
    VECTOR_SORT(&image->code, compare_regions);
}

/* Regions that share addresses or bytes would let a small file ask for unbounded work. */
static bool check_code(const struct image *image, struct error *error)
{
    uint64_t end = 0;
    uint64_t total = 0;
    VECTOR_EACH(region, &image->code) {
        total += region->content.size;
        if (region->address < end || total > image->bytes.size)
            return error_set(error, "damaged ELF file: parts of its code overlap");
        end = region->address + region->size;
    }
    return true;
}

static void read_debug_link(struct image *image)
{
    const struct section *section = image_section(image, ".gnu_debuglink");
    if (!section)
        return;
    struct cursor cursor = cursor_at(section->content, 0);
    const char *name = cursor_string(&cursor);
    cursor_skip(&cursor, -cursor.offset & 3);
    const struct bytes checksum = cursor_take(&cursor, 4);
    if (checksum.data && *name) {
        image->debug_link = name;
        image->debug_link_crc = image_u32(image, checksum.data);
    }
}

static uint64_t smallest_load_alignment(const struct image *image)
{
    uint64_t smallest = UINT64_MAX;
    VECTOR_EACH(segment, &image->segments)
        if (segment->type == PT_LOAD)
            smallest = LESSER(smallest, segment->alignment);
    return smallest == UINT64_MAX || image->kind == IMAGE_OBJECT ? 0 : smallest;
}

struct image *image_open(struct arena *arena, struct bytes bytes, struct error *error)
{
    struct image *image = ARENA_NEW(arena, struct image);
    image->bytes = bytes;
    image->tables = ARENA_NEW(arena, struct image_tables);
    if (!headers_read(arena, image, error))
        return NULL;
    image->abi = abi_detect(image);
    dynamic_read(arena, image);
    symbols_locate(image);
    if (image->kind == IMAGE_OBJECT && !object_link(arena, image, error))
        return NULL;
    if (!list_code_sections(arena, image) || sections_hide_code(image))
        list_code_segments(arena, image);
    if (!check_code(image, error))
        return NULL;
    notes_read(image);
    read_debug_link(image);
    image->packing = relocations_packing(image);
    image->page_alignment = smallest_load_alignment(image);
    return image;
}
