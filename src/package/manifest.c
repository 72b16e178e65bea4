#include "package/manifest.h"

enum element {
    ELEMENT_OUTSIDE,
    ELEMENT_MANIFEST,
    ELEMENT_USES_SDK,
    ELEMENT_APPLICATION,
    ELEMENT_PROFILEABLE,
    ELEMENT_COUNT,
};

static const struct {
    const char *name;
    enum element parent;
} elements[ELEMENT_COUNT] = {
    [ELEMENT_MANIFEST] = {"manifest", ELEMENT_OUTSIDE},
    [ELEMENT_USES_SDK] = {"uses-sdk", ELEMENT_MANIFEST},
    [ELEMENT_APPLICATION] = {"application", ELEMENT_MANIFEST},
    [ELEMENT_PROFILEABLE] = {"profileable", ELEMENT_APPLICATION},
};

enum setting {
    SETTING_PACKAGE,
    SETTING_SPLIT,
    SETTING_MIN_SDK,
    SETTING_TARGET_SDK,
    SETTING_DEBUGGABLE,
    SETTING_EXTRACT_NATIVE_LIBS,
    SETTING_SHELL,
    SETTING_ENABLED,
    SETTING_COUNT,
};

static const struct {
    enum element element;
    uint32_t id;
    const char *name;
} settings[SETTING_COUNT] = {
    [SETTING_PACKAGE] = {ELEMENT_MANIFEST, 0, "package"},
    [SETTING_SPLIT] = {ELEMENT_MANIFEST, 0, "split"},
    [SETTING_MIN_SDK] = {ELEMENT_USES_SDK, 0x0101020c, "minSdkVersion"},
    [SETTING_TARGET_SDK] = {ELEMENT_USES_SDK, 0x01010270, "targetSdkVersion"},
    [SETTING_DEBUGGABLE] = {ELEMENT_APPLICATION, 0x0101000f, "debuggable"},
    [SETTING_EXTRACT_NATIVE_LIBS] = {ELEMENT_APPLICATION, 0x010104ea, "extractNativeLibs"},
    [SETTING_SHELL] = {ELEMENT_PROFILEABLE, 0x01010594, "shell"},
    [SETTING_ENABLED] = {ELEMENT_PROFILEABLE, 0x0101000e, "enabled"},
};

struct manifest_builder {
    struct arena *arena;
    enum element element; /* the innermost one that matters */
    size_t ignored_depth; /* of the elements open inside it */
    bool has_root;
    bool present[SETTING_COUNT];
    struct manifest_value values[SETTING_COUNT];
};

void manifest_open_element(struct manifest_builder *builder, const char *name)
{
    for (enum element known = ELEMENT_MANIFEST; known < ELEMENT_COUNT; known++) {
        if (!builder->ignored_depth && elements[known].parent == builder->element &&
            strcmp(elements[known].name, name) == 0) {
            builder->element = known;
            builder->has_root = true;
            return;
        }
    }
    builder->ignored_depth++;
}

void manifest_close_element(struct manifest_builder *builder)
{
    if (builder->ignored_depth)
        builder->ignored_depth--;
    else
        builder->element = elements[builder->element].parent;
}

/* Android goes by the resource id, so obfuscators change or drop the name. */
void manifest_add_attribute(struct manifest_builder *builder, struct manifest_attribute attribute)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (builder->ignored_depth || settings[setting].element != builder->element)
            continue;
        if (attribute.id && settings[setting].id
                ? attribute.id == settings[setting].id
                : strcmp(attribute.name, settings[setting].name) == 0) {
            attribute.value.text = arena_string(builder->arena, attribute.value.text);
            builder->values[setting] = attribute.value;
            builder->present[setting] = true;
        }
    }
}

void resource_vote_add(struct resource_vote *vote, struct manifest_value value)
{
    if (!vote->any)
        *vote = (struct resource_vote){true, value};
    else if (vote->value.kind != value.kind || vote->value.number != value.number)
        vote->value.kind = VALUE_UNRESOLVED;
}

static bool extract(struct arena *arena, const struct zip_entry *entry, uint64_t limit,
                    struct bytes *content, struct error *error)
{
    if (entry->defect)
        return error_set(error, "%s", entry->defect);
    if (entry->coding.size > limit)
        return error_set(error, "larger than the limit of %u MB", (unsigned)(limit >> 20));
    return zip_extract(arena, entry->stored, entry->coding, content, error);
}

static void resolve_references(struct manifest_builder *builder, const struct zip *zip,
                               enum package_kind kind)
{
    const bool is_proto = kind == PACKAGE_AAB;
    const struct zip_entry *entry =
        zip_find(zip, is_proto ? "base/resources.pb" : "resources.arsc");
    struct bytes table = {NULL, 0};
    struct error ignored;
    unsigned lookups = 0;
    for (enum setting setting = 0; entry && setting < SETTING_COUNT; setting++) {
        struct manifest_value *value = &builder->values[setting];
        while (value->kind == VALUE_REFERENCE && lookups++ < RESOURCE_LOOKUP_LIMIT) {
            if (!table.data &&
                !extract(builder->arena, entry, RESOURCE_TABLE_SIZE_LIMIT, &table, &ignored))
                return;
            *value = (is_proto ? resource_find_proto : resource_find_binary)(table, value->number);
        }
    }
}

static const char *text_of(struct arena *arena, struct manifest_value value)
{
    return value.kind == VALUE_TEXT && *value.text ? arena_string(arena, value.text) : NULL;
}

/* A preview's code name gives 0. */
static uint32_t level_of(struct manifest_value value)
{
    uint64_t level = 0;
    if (value.kind == VALUE_TEXT && string_to_count(value.text, UINT32_MAX, &level))
        return (uint32_t)level;
    return value.kind == VALUE_NUMBER ? value.number : 0;
}

static enum manifest_flag flag_of(const struct manifest_builder *builder, enum setting setting)
{
    const struct manifest_value value = builder->values[setting];
    if (!builder->present[setting])
        return MANIFEST_ABSENT;
    if (value.kind == VALUE_NUMBER)
        return value.number ? MANIFEST_TRUE : MANIFEST_FALSE;
    if (value.kind == VALUE_TEXT && strcasecmp(value.text, "true") == 0)
        return MANIFEST_TRUE;
    if (value.kind == VALUE_TEXT && strcasecmp(value.text, "false") == 0)
        return MANIFEST_FALSE;
    return MANIFEST_UNRESOLVED;
}

static enum manifest_flag profileable_of(const struct manifest_builder *builder)
{
    const enum manifest_flag shell = flag_of(builder, SETTING_SHELL);
    const enum manifest_flag enabled = flag_of(builder, SETTING_ENABLED);
    if (enabled == MANIFEST_FALSE || (enabled == MANIFEST_UNRESOLVED && shell == MANIFEST_TRUE))
        return enabled;
    return shell;
}

static bool parse(struct manifest_builder *builder, struct bytes content, struct error *error)
{
    enum {
        PROTO_ROOT_KEY = 0x0a
    };
    if (manifest_is_binary(content))
        return manifest_parse_binary(content, builder, error);
    /* That key is also a line feed, but only the protocol buffer is sure to hold a field 3. */
    if (content.size && content.data[0] == PROTO_ROOT_KEY &&
        memchr(content.data, 0x1a, content.size))
        return manifest_parse_proto(builder->arena, content, builder, error);
    return manifest_parse_text(content, builder, error);
}

bool manifest_read(struct arena *arena, const struct zip *zip, const struct zip_entry *entry,
                   enum package_kind kind, struct manifest *manifest, struct error *error)
{
    SCOPED_ARENA(scratch);
    struct manifest_builder builder = {.arena = scratch};
    struct bytes content = {NULL, 0};
    if (!extract(scratch, entry, MANIFEST_SIZE_LIMIT, &content, error) ||
        !parse(&builder, content, error))
        return false;
    if (!builder.has_root)
        return error_set(error, "damaged manifest: it has no <manifest> element");
    resolve_references(&builder, zip, kind);
    *manifest = (struct manifest){
        .package_name = text_of(arena, builder.values[SETTING_PACKAGE]),
        .split = text_of(arena, builder.values[SETTING_SPLIT]),
        .min_sdk = level_of(builder.values[SETTING_MIN_SDK]),
        .target_sdk = level_of(builder.values[SETTING_TARGET_SDK]),
        .debuggable = flag_of(&builder, SETTING_DEBUGGABLE),
        .profileable = profileable_of(&builder),
        .extract_native_libs = flag_of(&builder, SETTING_EXTRACT_NATIVE_LIBS),
    };
    return true;
}
