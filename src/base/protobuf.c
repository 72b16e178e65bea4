#include "stackready/base/protobuf.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_BYTES = 2,
    WIRE_32_BITS = 5,
};

bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
    if (!cursor_left(message))
        return false;
    const uint64_t key = cursor_uleb(message);
    *field = (struct protobuf_field){.number = key >> 3};
    switch (key & 7) {
    case WIRE_VARINT:
        field->value = cursor_uleb(message);
        break;
    case WIRE_64_BITS:
        field->value = cursor_u64(message);
        break;
    case WIRE_BYTES:
        field->bytes = cursor_take(message, cursor_uleb(message));
        break;
    case WIRE_32_BITS:
        field->value = cursor_u32(message);
        break;
    default:
        message->failed = true;
    }
    return !message->failed;
}

struct protobuf_field protobuf_find(struct bytes message, uint64_t number)
{
    struct cursor cursor = cursor_at(message, 0);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == number)
            return field;
    }
    return (struct protobuf_field){0};
}
