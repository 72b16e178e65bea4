/* Reads the build files of an audit: those that were named, and the right ones of a directory. */
#include <string.h>
#include <strings.h>

#include "analysis/config/build_files.h"
#include "analysis/config/modules.h"

struct reading {
    struct audit *audit;
    struct arena *scratch;
    struct build_options options;
    struct map taken; /* the files read so far, by normalised path */
};

static bool read_file(struct reading *reading, const char *path, const char *variant)
{
    struct audit *audit = reading->audit;
    const char *key = path_normalise(reading->scratch, path);
    if (map_get(&reading->taken, key))
        return false;
    map_put(reading->scratch, &reading->taken, key, reading);
    struct build_options options = reading->options;
    options.variant = variant;
    struct error error;
    if (build_read(audit->arena, path, &options, &audit->build, &error))
        return true;
    VECTOR_PUSH(audit->arena, &audit->problems, arena_string(audit->arena, error.message));
    return false;
}

/* The build type whose folder under Gradle's outputs holds the audited packages, or NULL. */
static const char *packaged_variant(const struct reading *reading)
{
    const char *variant = NULL;
    VECTOR_EACH(package, &reading->audit->inventory->packages) {
        const char *own = package_build_type(reading->scratch, (*package)->path);
        if (!own || (variant && !string_equal(own, variant)))
            return NULL;
        variant = own;
    }
    return arena_string(reading->audit->arena, variant);
}

static const char *variant_for(const struct reading *reading, const char *path)
{
    if (reading->options.variant || build_file_kind(path) != BUILD_FILE_GRADLE)
        return reading->options.variant;
    return packaged_variant(reading);
}

static void read_named(struct reading *reading, const char *path)
{
    struct audit *audit = reading->audit;
    const size_t before = audit->build.modules.count + audit->build.remarks.count;
    if (!read_file(reading, path, variant_for(reading, path)) ||
        audit->build.modules.count + audit->build.remarks.count > before)
        return;
    const char *advice = "";
    if (reading->options.abis)
        advice = " for the ABI that --abi names";
    else if (string_equal(build_file_format(path), "log"))
        advice = "; log a clean build with ndk-build V=1, ninja -v, make VERBOSE=1, bazel -s or "
                 "cargo -v";
    VECTOR_PUSH(audit->arena, &audit->problems,
                arena_format(audit->arena, "%s: compiles no native code%s", path, advice));
}

/* Whether a module that was read, from `first` on, is declared in the directory or below it. */
static bool is_reached(const struct reading *reading, size_t first, size_t end, const char *path)
{
    SCOPED_ARENA(scratch);
    const char *directory = path_normalise(scratch, path_directory(scratch, path));
    for (size_t i = first; i < end; i++) {
        const struct build_module *module = &reading->audit->build.modules.items[i];
        if (module->kind != MODULE_WHOLE_BUILD && module->origin.path &&
            path_inside(path_normalise(scratch, module->origin.path), directory))
            return true;
    }
    return false;
}

/* Gradle goes first, since it reads the CMake or ndk-build files that it drives. */
static void read_hand_written(struct reading *reading, const string_list *paths)
{
    const struct build *build = &reading->audit->build;
    const size_t first = build->modules.count;
    VECTOR_EACH(path, paths) {
        if (build_file_kind(*path) == BUILD_FILE_GRADLE)
            read_file(reading, *path, variant_for(reading, *path));
    }
    const size_t end = build->modules.count;
    VECTOR_EACH(path, paths) {
        const enum build_file_kind kind = build_file_kind(*path);
        const bool driven = kind == BUILD_FILE_CMAKE_LISTS || kind == BUILD_FILE_ANDROID_MK ||
                            kind == BUILD_FILE_APPLICATION_MK;
        if (!driven || !is_reached(reading, first, end, *path))
            read_file(reading, *path, reading->options.variant);
    }
}

static bool is_debug(const char *variant)
{
    return variant && strcasestr(variant, "debug");
}

/* Gradle has CMake build every type but `debug` as RelWithDebInfo. */
static bool suits_variant(const struct build_module *module, const char *wanted)
{
    if (!module->variant || strcasecmp(module->variant, wanted) == 0)
        return true;
    return strstr(module->path, ".cxx/") && is_debug(module->variant) == is_debug(wanted);
}

/* Of a project's several build directories, keeps those of the wanted type, or the optimised. */
static void keep_one_variant(struct reading *reading, size_t first)
{
    struct build *build = &reading->audit->build;
    const char *wanted =
        reading->options.variant ? reading->options.variant : packaged_variant(reading);
    bool any_optimised = false;
    for (size_t i = first; i < build->modules.count; i++)
        any_optimised |=
            build->modules.items[i].variant && !is_debug(build->modules.items[i].variant);
    size_t kept = first;
    const char *last_dropped = NULL;
    for (size_t i = first; i < build->modules.count; i++) {
        const struct build_module *module = &build->modules.items[i];
        if (wanted ? suits_variant(module, wanted) : !any_optimised || !is_debug(module->variant))
            build->modules.items[kept++] = *module;
        else if (!string_equal(last_dropped, module->path))
            VECTOR_PUSH(reading->audit->arena, &reading->audit->notices,
                        arena_format(reading->audit->arena,
                                     "left out %s, which --variant %s selects",
                                     last_dropped = module->path, module->variant));
    }
    build->modules.count = kept;
}

struct replacement {
    const char *generated;
    size_t more; /* other generated files */
    const char *latest;
};

static void supersede(struct reading *reading, size_t first, struct map *replacements)
{
    struct build *build = &reading->audit->build;
    const struct build own = {{build->modules.items + first, build->modules.count - first, 0}};
    struct module_index index;
    struct map superseded = {0};
    module_index_build(reading->scratch, &own, &index);
    VECTOR_EACH(module, &own.modules) {
        const struct build_module *source = module_source(&index, module, ABI_ANY);
        if (!source)
            continue;
        map_put(reading->scratch, &superseded,
                arena_format(reading->scratch, "%s\n%s", source->path, source->name), module);
        struct replacement *replacement = map_get(replacements, source->path);
        if (!replacement) {
            replacement = ARENA_NEW(reading->scratch, struct replacement);
            replacement->generated = replacement->latest = module->path;
            map_put(reading->scratch, replacements, source->path, replacement);
        }
        replacement->more += !string_equal(replacement->latest, module->path);
        replacement->latest = module->path;
    }
    VECTOR_EACH(module, &own.modules) {
        module->superseded =
            !module->generated && map_get(&superseded, arena_format(reading->scratch, "%s\n%s",
                                                                    module->path, module->name));
    }
}

static void announce(const struct reading *reading, const struct map *replacements)
{
    struct audit *audit = reading->audit;
    VECTOR_EACH(entry, &replacements->entries) {
        const struct replacement *replacement = entry->value;
        const char *others = replacement->more ? arena_format(reading->scratch, " and %zu like it",
                                                              replacement->more)
                                               : "";
        VECTOR_PUSH(audit->arena, &audit->notices,
                    arena_format(audit->arena,
                                 "preferred %s%s to %s: generated files say what really runs",
                                 replacement->generated, others, entry->key));
    }
}

/* What a generated file has settled is no longer worth a remark. */
static void drop_settled_remarks(struct build *build, size_t first_module, size_t first_remark)
{
    for (size_t i = first_module; i < build->modules.count; i++) {
        if (!build->modules.items[i].generated && !build->modules.items[i].superseded)
            return;
    }
    size_t kept = first_remark;
    for (size_t i = first_remark; i < build->remarks.count; i++) {
        if (build->remarks.items[i].kind != REMARK_NOT_READ)
            build->remarks.items[kept++] = build->remarks.items[i];
    }
    build->remarks.count = kept;
}

static void read_directory(struct reading *reading, const string_list *candidates)
{
    struct build *build = &reading->audit->build;
    const struct build_file_choice choice = build_files_choose(reading->scratch, candidates);
    const size_t first_module = build->modules.count;
    const size_t first_remark = build->remarks.count;
    VECTOR_EACH(path, &choice.generated)
        read_file(reading, *path, reading->options.variant);
    keep_one_variant(reading, first_module);
    const bool any_generated = build->modules.count > first_module;
    read_hand_written(reading, &choice.hand_written);
    if (!any_generated)
        return;
    struct map replacements = {0};
    supersede(reading, first_module, &replacements);
    announce(reading, &replacements);
    drop_settled_remarks(build, first_module, first_remark);
}

void configs_read(struct audit *audit)
{
    SCOPED_ARENA(scratch);
    const struct audit_options *options = audit->options;
    struct reading reading = {audit, scratch, {options->abis, options->variant, options->min_sdk}};
    string_list *found = ARENA_ARRAY(scratch, string_list, options->inputs.count);
    VECTOR_EACH(file, &audit->inventory->other_files) {
        if (file->named)
            read_named(&reading, file->path);
        else
            VECTOR_PUSH(scratch, &found[file->input], file->path);
    }
    for (size_t i = 0; i < options->inputs.count; i++)
        read_directory(&reading, &found[i]);
}
