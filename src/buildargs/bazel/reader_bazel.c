/* .bazelrc: the flags that every C and C++ target starts with. */
#include "buildargs/bazel/options.h"

#define PER_FILE_UNIT_LIMIT 64

struct bazel {
    const struct build_job *job;
    struct arena *arena;
    struct bazel_options options;
    const struct bazel_option *mode;
    bool android; /* the options name an Android platform */
};

static const struct bazel_option *last_of(const struct bazel *bazel, const char *names)
{
    const struct bazel_option *last = NULL;
    VECTOR_EACH(option, &bazel->options.list)
        if (word_is_one_of(option->name, names))
            last = option;
    return last;
}

static struct build_flag translating(const struct bazel *bazel, const struct bazel_option *option)
{
    return (struct build_flag){NULL, FLAG_WRITTEN, option->origin,
                               arena_format(bazel->arena, "--%s=%s", option->name, option->value)};
}

static enum abi abi_of_label(const char *label)
{
    if (strstr(label, "arm64") || strstr(label, "aarch64"))
        return ABI_ARM64;
    if (strstr(label, "x86_64") || strstr(label, "x86-64") || string_equal(label, "k8"))
        return ABI_X86_64;
    if (strstr(label, "x86") || strstr(label, "i686"))
        return ABI_X86;
    if (strstr(label, "riscv64"))
        return ABI_RISCV64;
    return strstr(label, "arm") ? ABI_ARMEABI_V7A : ABI_ANY;
}

static term_set find_abis(struct bazel *bazel)
{
    const struct bazel_option *cpus = last_of(bazel, "android_platforms fat_apk_cpu android_cpu");
    const struct bazel_option *toolchain = last_of(bazel, "crosstool_top");
    bazel->android = cpus || (toolchain && strstr(toolchain->value, "android"));
    if (!cpus)
        cpus = last_of(bazel, "platforms cpu");
    term_set abis = 0;
    for (const char *labels = cpus ? cpus->value : ""; *labels;) {
        const size_t length = strcspn(labels, ",");
        const char *label = arena_substring(bazel->arena, labels, length);
        bazel->android |=
            strstr(label, "android") || strstr(label, "-v7a") || strstr(label, "-v8a");
        abis |= TERM_BIT(abi_of_label(label));
        labels += length + (labels[length] == ',');
    }
    const term_set wanted = bazel->job->options->abis;
    if (!abis || (abis & TERM_BIT(ABI_ANY)))
        return wanted ? wanted : bazel->android ? ANDROID_DEFAULT_ABIS : TERM_BIT(ABI_ANY);
    return wanted ? abis & wanted : abis;
}

static bool mode_is(const struct bazel *bazel, const char *name)
{
    return string_equal(bazel->mode ? bazel->mode->value : "fastbuild", name);
}

/* What rules_android_ndk adds. Where another toolchain may be in use, what differs is possible. */
static void add_defaults(const struct bazel *bazel, flag_list *flags, enum abi abi)
{
    struct arena *arena = bazel->arena;
    const struct build_flag always = {NULL, FLAG_DEFAULT, {bazel->job->path}, "Bazel's toolchain"};
    struct build_flag by_mode = always;
    if (bazel->mode)
        by_mode.origin = bazel->mode->origin;
    struct build_flag ndk_only = by_mode;
    if (!bazel->android)
        ndk_only.source = FLAG_POSSIBLE;
    flags_add_line(arena, flags, bazel->android ? "-g -funwind-tables" : "-fno-omit-frame-pointer",
                   always);
    if (mode_is(bazel, "opt")) {
        flags_add_line(arena, flags, bazel->android ? "-g0 -Oz" : "-g0 -O2", by_mode);
        flags_add_line(arena, flags, "-fomit-frame-pointer", ndk_only);
    } else if (mode_is(bazel, "dbg")) {
        flags_add_line(arena, flags, "-g -O0 -fno-omit-frame-pointer", by_mode);
    }
    if (abi_is_arm32(abi) && !mode_is(bazel, "fastbuild"))
        flags_add_line(arena, flags, mode_is(bazel, "opt") ? "-mthumb" : "-marm", ndk_only);
    const struct bazel_option *fission = last_of(bazel, "fission");
    if (fission && (string_equal(fission->value, "yes") ||
                    strstr(fission->value, bazel->mode ? bazel->mode->value : "fastbuild")))
        flags_add_line(arena, flags, "-gsplit-dwarf -g", translating(bazel, fission));
}

static void add_flag(const struct bazel *bazel, flag_list *flags, const struct bazel_option *option,
                     const char *text)
{
    VECTOR_PUSH(bazel->arena, flags,
                (struct build_flag){text, FLAG_WRITTEN, option->origin,
                                    arena_format(bazel->arena, "--%s", option->name)});
}

/* Bazel does not split the value, so the compiler gets one argument with a space in it. */
static bool joins_flags(const struct bazel_option *option)
{
    return word_is_one_of(option->name, "copt cxxopt conlyopt") && strstr(option->value, " -") &&
           !string_starts_with(option->value, "-D");
}

static void add_each(const struct bazel *bazel, flag_list *flags, const char *name)
{
    VECTOR_EACH(option, &bazel->options.list) {
        if (!string_equal(option->name, name))
            continue;
        if (joins_flags(option))
            flags_add_line(bazel->arena, flags, option->value,
                           (struct build_flag){NULL, FLAG_POSSIBLE, option->origin});
        else
            add_flag(bazel, flags, option, option->value);
    }
}

/* The pattern of a --per_file_copt=PATTERN@FLAG,FLAG; NULL for any other option. */
static const char *file_pattern(const struct bazel *bazel, const struct bazel_option *option)
{
    const char *at =
        string_equal(option->name, "per_file_copt") ? strchr(option->value, '@') : NULL;
    return at ? arena_substring(bazel->arena, option->value, (size_t)(at - option->value)) : NULL;
}

static bool matches_every_file(const char *pattern)
{
    return !*pattern || word_is_one_of(pattern, ".* +.* //.* +//.* ^.*$");
}

static void add_per_file(const struct bazel *bazel, flag_list *flags, const char *wanted)
{
    VECTOR_EACH(option, &bazel->options.list) {
        const char *pattern = file_pattern(bazel, option);
        if (!pattern || !(matches_every_file(pattern) || string_equal(pattern, wanted)))
            continue;
        for (const char *at = option->value + strlen(pattern); *at;) {
            size_t length = strcspn(++at, ",");
            while (length && at[length] && at[length - 1] == '\\')
                length += 1 + strcspn(at + length + 1, ",");
            add_flag(bazel, flags, option, arena_substring(bazel->arena, at, length));
            at += length;
        }
    }
}

static void add_missing_import(const struct bazel *bazel, flag_list *flags)
{
    if (bazel->options.incomplete)
        VECTOR_PUSH(bazel->arena, flags,
                    (struct build_flag){"import", FLAG_UNRESOLVED, bazel->options.missing_import,
                                        "a file that is not there"});
}

static void add_unit(const struct bazel *bazel, struct build_module *module, const char *language,
                     const char *pattern)
{
    struct build_unit unit = {.compiler = COMPILER_CLANG, .first_source = pattern};
    add_defaults(bazel, &unit.flags, module->abi);
    add_each(bazel, &unit.flags, "copt");
    add_each(bazel, &unit.flags, language);
    add_per_file(bazel, &unit.flags, pattern);
    add_missing_import(bazel, &unit.flags);
    VECTOR_PUSH(bazel->arena, &module->units, unit);
}

static void add_units(const struct bazel *bazel, struct build_module *module)
{
    add_unit(bazel, module, "cxxopt", NULL);
    if (last_of(bazel, "conlyopt"))
        add_unit(bazel, module, "conlyopt", NULL);
    string_list patterns = {0};
    VECTOR_EACH(option, &bazel->options.list) {
        const char *pattern = file_pattern(bazel, option);
        if (!pattern || matches_every_file(pattern) || string_list_has(&patterns, pattern))
            continue;
        if (patterns.count == PER_FILE_UNIT_LIMIT) {
            VECTOR_PUSH(bazel->arena, &module->units.items[module->units.count - 1].flags,
                        (struct build_flag){option->value, FLAG_UNRESOLVED, option->origin,
                                            "--per_file_copt"});
            return;
        }
        VECTOR_PUSH(bazel->arena, &patterns, pattern);
        add_unit(bazel, module, "cxxopt", pattern);
    }
}

static void add_link_step(const struct bazel *bazel, struct build_module *module)
{
    flag_list *flags = &module->link_flags;
    struct build_flag model = {NULL, bazel->android ? FLAG_DEFAULT : FLAG_POSSIBLE, module->origin,
                               "Bazel's toolchain"};
    flags_add_line(bazel->arena, flags, "-Wl,--no-rosegment -Wl,--build-id=md5", model);
    if (mode_is(bazel, "opt"))
        flags_add_line(bazel->arena, flags, "-Wl,--icf=safe", model);
    const struct bazel_option *strip = last_of(bazel, "strip");
    const char *when = strip ? strip->value : "sometimes";
    model.source = FLAG_DEFAULT;
    if (string_equal(when, "always") ||
        (string_equal(when, "sometimes") && mode_is(bazel, "fastbuild")))
        flags_add_line(bazel->arena, flags, "-Wl,-S", strip ? translating(bazel, strip) : model);
    add_each(bazel, flags, "linkopt");
    add_missing_import(bazel, flags);
}

static void add_remarks(const struct bazel *bazel)
{
    const struct bazel_option *cxx_frames = NULL;
    bool c_frames = false;
    VECTOR_EACH(option, &bazel->options.list) {
        if (joins_flags(option))
            VECTOR_PUSH(
                bazel->arena, &bazel->job->build->remarks,
                (struct build_remark){
                    REMARK_NO_EFFECT, option->origin, translating(bazel, option).setting,
                    "Bazel passes it to the compiler as one argument",
                    arena_format(bazel->arena, "give each flag its own --%s", option->name)});
        if (!string_equal(option->value, "-fno-omit-frame-pointer"))
            continue;
        c_frames |= word_is_one_of(option->name, "copt conlyopt");
        cxx_frames = string_equal(option->name, "cxxopt") ? option : cxx_frames;
    }
    if (cxx_frames && !c_frames && !last_of(bazel, "conlyopt"))
        VECTOR_PUSH(bazel->arena, &bazel->job->build->remarks,
                    (struct build_remark){
                        REMARK_NOT_READ, cxx_frames->origin, "--cxxopt",
                        "it reaches only C++, so the answer does not hold for any C sources",
                        "write --copt=-fno-omit-frame-pointer"});
}

static bool read_bazel(const struct build_job *job)
{
    struct bazel bazel = {job, job->arena};
    if (!bazel_read_options(job, &bazel.options))
        return false;
    bazel.mode = last_of(&bazel, "c compilation_mode");
    if (bazel.mode && !word_is_one_of(bazel.mode->value, "fastbuild dbg opt"))
        return error_set(job->error, "%s:%u: the compilation mode must be fastbuild, dbg or opt",
                         bazel.mode->origin.path, bazel.mode->origin.line);
    add_remarks(&bazel);
    const term_set abis = find_abis(&bazel);
    for (enum abi abi = ABI_ANY; abi < ABI_OTHER; abi++) {
        if (!(abis & TERM_BIT(abi)))
            continue;
        struct build_module module = {
            .path = job->path,
            .name = "bazel",
            .kind = MODULE_WHOLE_BUILD,
            .abi = abi,
            .system = BUILD_SYSTEM_BAZEL,
            .origin = {job->path},
            .variant = job->options->variant,
            .targets_android = bazel.android,
            .min_sdk = job->options->min_sdk,
            .link_flags_known = true,
            .settled_by = "the output of bazel build --subcommands",
        };
        add_units(&bazel, &module);
        add_link_step(&bazel, &module);
        VECTOR_PUSH(job->arena, &job->build->modules, module);
    }
    return true;
}

static enum recognition recognise_bazel(const char *path, const char *head)
{
    const bool by_name = string_ends_with(path, "bazelrc") || string_ends_with(path, "bazel.rc");
    const bool by_content = !string_ends_with(path, ".md") &&
                            (string_starts_with(head, "build -") || strstr(head, "\nbuild --"));
    return recognition_from(by_name, by_content);
}

const struct build_reader reader_bazel = {".bazelrc", recognise_bazel, read_bazel};
