/* The manifest and resources of an app bundle. The field numbers are aapt2's Resources.proto's. */
#include "package/manifest.h"
#include "stackready/base/protobuf.h"

/* manifest, application, profileable: nothing deeper matters. */
#define ELEMENT_DEPTH_LIMIT 3

enum {
    NODE_ELEMENT = 1,
    ELEMENT_NAME = 3,
    ELEMENT_ATTRIBUTE = 4,
    ELEMENT_CHILD = 5,
    ATTRIBUTE_NAME = 2,
    ATTRIBUTE_TEXT = 3,
    ATTRIBUTE_ID = 5,
    ATTRIBUTE_ITEM = 6,
    ITEM_REFERENCE = 1,
    ITEM_PRIMITIVE = 7,
    REFERENCE_ID = 2,
    PRIMITIVE_DECIMAL = 6,
    PRIMITIVE_BOOLEAN = 8,
    TABLE_PACKAGE = 2,
    PACKAGE_TYPE = 3,
    TYPE_ENTRY = 3,
    ENTRY_CONFIGURATION = 6,
    CONFIGURATION_VALUE = 2,
    VALUE_ITEM = 4,
    OWN_ID = 1,
};

static const char *string_field(struct arena *arena, struct bytes message, uint64_t number)
{
    const struct bytes text = protobuf_find(message, number).bytes;
    return arena_substring(arena, (const char *)text.data, text.size);
}

static struct manifest_value item_value(struct bytes item)
{
    const struct protobuf_field reference = protobuf_find(item, ITEM_REFERENCE);
    if (reference.number)
        return (struct manifest_value){
            VALUE_REFERENCE, (uint32_t)protobuf_find(reference.bytes, REFERENCE_ID).value, NULL};
    struct cursor primitive = cursor_at(protobuf_find(item, ITEM_PRIMITIVE).bytes, 0);
    struct protobuf_field field;
    if (protobuf_next(&primitive, &field) && field.number >= PRIMITIVE_DECIMAL &&
        field.number <= PRIMITIVE_BOOLEAN)
        return (struct manifest_value){VALUE_NUMBER, (uint32_t)field.value, NULL};
    return (struct manifest_value){VALUE_UNRESOLVED, 0, NULL};
}

static struct manifest_attribute read_attribute(struct arena *arena, struct bytes message)
{
    struct manifest_value value = item_value(protobuf_find(message, ATTRIBUTE_ITEM).bytes);
    if (value.kind == VALUE_UNRESOLVED)
        value =
            (struct manifest_value){VALUE_TEXT, 0, string_field(arena, message, ATTRIBUTE_TEXT)};
    return (struct manifest_attribute){(uint32_t)protobuf_find(message, ATTRIBUTE_ID).value,
                                       string_field(arena, message, ATTRIBUTE_NAME), value};
}

static bool read_node(struct arena *arena, struct bytes node, unsigned depth,
                      struct manifest_builder *builder)
{
    const struct bytes element = protobuf_find(node, NODE_ELEMENT).bytes;
    if (!element.size || depth == ELEMENT_DEPTH_LIMIT)
        return true;
    manifest_open_element(builder, string_field(arena, element, ELEMENT_NAME));
    struct cursor cursor = cursor_at(element, 0);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == ELEMENT_ATTRIBUTE)
            manifest_add_attribute(builder, read_attribute(arena, field.bytes));
        else if (field.number == ELEMENT_CHILD &&
                 !read_node(arena, field.bytes, depth + 1, builder))
            return false;
    }
    manifest_close_element(builder);
    return !cursor.failed;
}

bool manifest_parse_proto(struct arena *arena, struct bytes content,
                          struct manifest_builder *builder, struct error *error)
{
    return read_node(arena, content, 0, builder) ||
           error_set(error, "damaged manifest: it is no valid protocol buffer");
}

/* Packages, types and entries each keep their id in a message of its own. */
static struct bytes find_child(struct bytes parent, uint64_t number, uint32_t id)
{
    struct cursor cursor = cursor_at(parent, 0);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == number &&
            protobuf_find(protobuf_find(field.bytes, OWN_ID).bytes, OWN_ID).value == id)
            return field.bytes;
    }
    return (struct bytes){NULL, 0};
}

struct manifest_value resource_find_proto(struct bytes table, uint32_t id)
{
    const struct bytes package = find_child(table, TABLE_PACKAGE, id >> 24);
    const struct bytes type = find_child(package, PACKAGE_TYPE, id >> 16 & 0xff);
    struct cursor entry = cursor_at(find_child(type, TYPE_ENTRY, id & 0xffff), 0);
    struct resource_vote vote = {0};
    for (struct protobuf_field field; protobuf_next(&entry, &field);) {
        if (field.number != ENTRY_CONFIGURATION)
            continue;
        const struct bytes value = protobuf_find(field.bytes, CONFIGURATION_VALUE).bytes;
        resource_vote_add(&vote, item_value(protobuf_find(value, VALUE_ITEM).bytes));
    }
    return vote.value;
}
