/* The "configs" section of the JSON report. */
#include "report/json.h"
#include "report/words.h"

static json_t *json_flags(const flag_list *flags)
{
    static const char *const sources[] = {
        [FLAG_WRITTEN] = "written",
        [FLAG_DEFAULT] = "default",
        [FLAG_UNRESOLVED] = "unresolved",
        [FLAG_POSSIBLE] = "possible",
    };
    json_t *list = json_array();
    VECTOR_EACH(flag, flags) {
        json_t *entry = json_object();
        json_object_set_new(entry, "text", json_text(flag->text));
        json_object_set_new(entry, "source", json_text(sources[flag->source]));
        json_object_set_new(entry, "path", json_text(flag->origin.path));
        json_object_set_new(entry, "line", json_count(flag->origin.line));
        json_object_set_new(entry, "setting", json_text(flag->setting));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *json_units(const struct build_module *module)
{
    json_t *list = json_array();
    VECTOR_EACH(unit, &module->units) {
        json_t *entry = json_object();
        json_object_set_new(entry, "first_source", json_text(unit->first_source));
        json_object_set_new(entry, "source_count", json_count(unit->source_count));
        json_object_set_new(entry, "compiler", json_text(compiler_names[unit->compiler]));
        json_object_set_new(entry, "flags", json_flags(&unit->flags));
        json_array_append_new(list, entry);
    }
    return list;
}

static void add_model(json_t *entry, const struct build_module *module)
{
    json_object_set_new(entry, "units", json_units(module));
    json_object_set_new(entry, "link_flags",
                        module->link_flags_known ? json_flags(&module->link_flags) : json_null());
    json_object_set_new(entry, "static_libraries", json_texts(&module->static_libraries));
}

static json_t *json_config(const struct config *config, bool verbose)
{
    static const char *const kinds[] = {
        [MODULE_SHARED] = "shared",         [MODULE_STATIC] = "static",
        [MODULE_EXECUTABLE] = "executable", [MODULE_WHOLE_BUILD] = "whole_build",
        [MODULE_OBJECTS] = "objects",
    };
    const struct build_module *module = config->module;
    const char *abi = config->abi == ABI_ANY ? NULL : abi_names[config->abi];

    json_t *entry = json_object();
    json_object_set_new(entry, "path", json_text(module->path));
    json_object_set_new(entry, "module", json_text(module->name));
    json_object_set_new(entry, "abi", json_text(abi));
    json_object_set_new(entry, "kind", json_text(kinds[module->kind]));
    json_object_set_new(entry, "output", json_text(module->output));
    json_object_set_new(entry, "variant", json_text(module->variant));
    json_object_set_new(entry, "min_sdk",
                        module->min_sdk ? json_count(module->min_sdk) : json_null());
    json_object_set_new(entry, "frame_pointers", json_text(config_frames_names[config->frames]));
    json_object_set_new(entry, "encoding", json_text(encoding_word(config->encoding)));
    json_object_set_new(entry, "debug_info", json_text(config_debug_word(config)));
    json_object_set_new(entry, "verdicts", json_verdicts(config->verdicts));
    if (verbose)
        add_model(entry, module);
    return entry;
}

void json_add_configs(const struct report *report, struct json_stream *stream)
{
    if (!report->audit || !report->audit->configs.count)
        return;
    json_stream_open(stream, "configs", '[');
    VECTOR_EACH(config, &report->audit->configs)
        json_stream_put(stream, NULL, json_config(config, report->verbose));
    json_stream_close(stream, ']');
}
