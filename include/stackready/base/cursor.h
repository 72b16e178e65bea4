/* The one way to read untrusted bytes. Values are little-endian and may be unaligned. */
#pragma once

#include <string.h>

#include "stackready/base/common.h"

/* The overflow-safe bounds check. On failure `slice` is empty. */
static inline bool bytes_slice(struct bytes whole, uint64_t offset, uint64_t size,
                               struct bytes *slice)
{
    const bool fits = whole.data && offset <= whole.size && size <= whole.size - offset;
    *slice = fits ? (struct bytes){whole.data + offset, (size_t)size} : (struct bytes){NULL, 0};
    return fits;
}

bool bytes_equal(struct bytes first, struct bytes second);
bool bytes_start_with(struct bytes bytes, const void *prefix, size_t size);

/* Unchecked loads, for hot loops that have checked their bounds. */
static inline uint16_t load_u16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t load_u32(const uint8_t *at)
{
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t load_u64(const uint8_t *at)
{
    return load_u32(at) | (uint64_t)load_u32(at + 4) << 32;
}

/* A number of up to 8 bytes. */
static inline uint64_t load_number(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | at[size];
    return value;
}

static inline void store_number(uint8_t *at, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        at[i] = (uint8_t)value;
}

/* The low `bits` (1 to 64) of `value`, as a two's-complement number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/*
 * A read past the end sets `failed`, leaves `offset` at the failing read and gives zero, as does
 * every later read. So check `failed` once for each record, not after each field.
 */
struct cursor {
    struct bytes bytes;
    size_t offset;
    bool failed;
};

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
    const bool inside = offset <= bytes.size;
    return (struct cursor){bytes, inside ? (size_t)offset : bytes.size, !inside};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->bytes.size - cursor->offset;
}

/* The next `size` bytes, or an empty view. */
static inline struct bytes cursor_take(struct cursor *cursor, uint64_t size)
{
    struct bytes taken = {NULL, 0};
    if (!cursor->failed && bytes_slice(cursor->bytes, cursor->offset, size, &taken))
        cursor->offset += taken.size;
    else if (size)
        cursor->failed = true;
    return taken;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    (void)cursor_take(cursor, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    const struct bytes field = cursor_take(cursor, 1);
    return field.data ? field.data[0] : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    const struct bytes field = cursor_take(cursor, 2);
    return field.data ? load_u16(field.data) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    const struct bytes field = cursor_take(cursor, 4);
    return field.data ? load_u32(field.data) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    const struct bytes field = cursor_take(cursor, 8);
    return field.data ? load_u64(field.data) : 0;
}

/* A pointer-sized value. */
static inline uint64_t cursor_word(struct cursor *cursor, bool is_64_bit)
{
    return is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

void cursor_seek(struct cursor *cursor, uint64_t offset);
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* A NUL-terminated string in place, or "". */
const char *cursor_string(struct cursor *cursor);
