/* The wire format of protocol buffers, which app bundles and simpleperf use. */
#pragma once

#include "stackready/base/cursor.h"

struct protobuf_field {
    uint64_t number;
    uint64_t value;     /* of a number */
    struct bytes bytes; /* of a string or a message */
};

/* The next field of a message. False at its end, and with `failed` set if it is damaged. */
bool protobuf_next(struct cursor *message, struct protobuf_field *field);
/* The first field of that number; all zeroes if there is none. */
struct protobuf_field protobuf_find(struct bytes message, uint64_t number);
