/* The plain XML of an AAR. */
#include <expat.h>

#include "package/manifest.h"

#define ANDROID_NAMESPACE "http://schemas.android.com/apk/res/android|"

static void open_element(void *builder, const char *name, const char **attributes)
{
    manifest_open_element(builder, name);
    for (; *attributes; attributes += 2) {
        const char *local = string_after(attributes[0], ANDROID_NAMESPACE);
        manifest_add_attribute(builder, (struct manifest_attribute){
                                            .name = local ? local : attributes[0],
                                            .value = {VALUE_TEXT, 0, attributes[1]},
                                        });
    }
}

static void close_element(void *builder, const char *name)
{
    (void)name;
    manifest_close_element(builder);
}

bool manifest_parse_text(struct bytes content, struct manifest_builder *builder,
                         struct error *error)
{
    XML_Parser parser = XML_ParserCreateNS(NULL, '|');
    if (!parser)
        memory_exhausted();
    XML_SetUserData(parser, builder);
    XML_SetElementHandler(parser, open_element, close_element);
    const bool parsed =
        XML_Parse(parser, (const char *)content.data, (int)content.size, true) == XML_STATUS_OK;
    memory_check_errno();
    if (!parsed)
        error_set(error, "damaged manifest: line %lu: %s", XML_GetCurrentLineNumber(parser),
                  XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return parsed;
}
