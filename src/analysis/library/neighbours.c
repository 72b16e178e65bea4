/* Facts that depend on the other libraries that a process loads. */
#include "analysis/library/survey.h"

static bool same_machine(const struct library *first, const struct library *second)
{
    return first->abi == second->abi || (abi_is_arm32(first->abi) && abi_is_arm32(second->abi));
}

/* Loose files count as one package. */
static bool load_together(const struct library *first, const struct library *second)
{
    return first->member->package == second->member->package && same_machine(first, second) &&
           first->kind != IMAGE_OBJECT && second->kind != IMAGE_OBJECT;
}

/* The profiler compares the name with the end of each line of /proc/self/maps. */
static bool answers_to(const struct library *library, const char *target)
{
    const char *name = path_base(target);
    return *name && (name == target ? string_ends_with(library->name, name)
                                    : string_equal(library->name, name));
}

static void relate_target(const struct audit *audit, struct library *library, const char *target)
{
    struct facts *facts = &library->facts;
    if (facts_flag(facts, FACT_GPROF_TARGET_IS_THIS))
        return;
    bool exists = false;
    VECTOR_EACH(other, &audit->libraries)
        exists = exists || (load_together(library, *other) && answers_to(*other, target));
    facts_set_text(facts, FACT_GPROF_TARGET, target);
    facts_set_flag(facts, FACT_GPROF_TARGET_EXISTS, exists);
    facts_set_flag(facts, FACT_GPROF_TARGET_IS_THIS, answers_to(library, target));
}

static void relate_instrumented(const struct audit *audit, struct library *library)
{
    struct facts *facts = &library->facts;
    const char *hook = facts_text(facts, FACT_GPROF_HOOK);
    /* glibc has the hook; bionic has not. */
    bool defined = !facts_flag(facts, FACT_ANDROID) || !hook;
    bool starts = false;
    bool stops = false;
    VECTOR_EACH(other, &audit->libraries) {
        const struct gprof_parts *parts = &(*other)->gprof;
        if (!load_together(library, *other))
            continue;
        defined = defined || string_list_has(&parts->defined_hooks, hook);
        starts = starts || parts->starts;
        stops = stops || parts->stops;
        VECTOR_EACH(target, &parts->targets)
            relate_target(audit, library, *target);
    }
    facts_set_flag(facts, FACT_GPROF_HOOK_DEFINED, defined);
    facts_set_flag(facts, FACT_GPROF_STARTS, starts);
    if (starts)
        facts_set_flag(facts, FACT_GPROF_STOPS, stops);
    if (library->kind == IMAGE_OBJECT) {
        facts_set_unknown(facts, FACT_GPROF_HOOK_DEFINED,
                          "only the linked library shows whether it has a profiler");
        facts->values[FACT_GPROF_STARTS].state = FACT_ABSENT;
    }
}

static bool is_instrumented(const struct library *library)
{
    return facts_number(&library->facts, FACT_GPROF_INSTRUMENTED) > 0;
}

static bool is_profiler_archive(const struct library *library)
{
    return library->kind == IMAGE_OBJECT && library->gprof.is_profiler;
}

/* An archive for another ABI is a fault only where the right one is not there too. */
static void relate_profiler_archive(const struct audit *audit, struct library *archive)
{
    const char *folder = path_base(path_directory(audit->arena, archive->path));
    const enum abi folder_abi = abi_from_name(folder);
    if (folder_abi != ABI_ANY && !same_machine(archive, &(struct library){.abi = folder_abi}))
        facts_set_text(&archive->facts, FACT_GPROF_OTHER_ABI, abi_names[folder_abi]);
    VECTOR_EACH(user, &audit->libraries) {
        if (!is_instrumented(*user) || (*user)->gprof.is_profiler)
            continue;
        bool served = false;
        VECTOR_EACH(other, &audit->libraries)
            served = served || (is_profiler_archive(*other) && same_machine(*other, *user));
        if (!served)
            facts_set_text(&archive->facts, FACT_GPROF_OTHER_ABI, abi_names[(*user)->abi]);
    }
}

static const char *arm32_key(struct arena *arena, const struct library *library, const char *name)
{
    return arena_format(arena, "%p/%d/%s", (const void *)library->member->package,
                        library->member->folder_abi, name);
}

static const char *layout_if_chained(const struct library *library)
{
    return library->frame_state > FRAMES_NONE ? facts_text(&library->facts, FACT_FRAMES_MAIN_LAYOUT)
                                              : NULL;
}

/* Only 32-bit ARM has more than one layout. */
static void relate_layouts(const struct audit *audit)
{
    SCOPED_ARENA(scratch);
    struct map by_name = {0};
    VECTOR_EACH(library, &audit->libraries) {
        if (abi_is_arm32((*library)->abi) && layout_if_chained(*library))
            map_put(scratch, &by_name, arm32_key(scratch, *library, (*library)->name), *library);
    }
    VECTOR_EACH(entry, &by_name.entries) {
        struct library *library = entry->value;
        string_list *foreign = ARENA_NEW(audit->arena, string_list);
        VECTOR_EACH(name, &library->needed) {
            const struct library *other = map_get(&by_name, arm32_key(scratch, library, *name));
            if (other && !string_equal(layout_if_chained(other), layout_if_chained(library)))
                VECTOR_PUSH(audit->arena, foreign,
                            arena_format(audit->arena, "%s (%s)", *name, layout_if_chained(other)));
        }
        facts_set_list(&library->facts, FACT_FRAMES_FOREIGN, foreign);
    }
}

void libraries_relate(struct audit *audit)
{
    relate_layouts(audit);
    VECTOR_EACH(library, &audit->libraries) {
        if (is_profiler_archive(*library))
            relate_profiler_archive(audit, *library);
        else if (is_instrumented(*library))
            relate_instrumented(audit, *library);
    }
}
