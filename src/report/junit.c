/* JUnit XML: a test case for each library, module, package or recording. */
#include "report/formats.h"
#include "report/grouping.h"
#include "report/markup.h"

struct test_case {
    const char *group;
    const char *name;
    const struct finding *failure; /* the first finding that fails the run */
    VECTOR(const struct finding *) findings;
};

static struct test_case *case_for(struct arena *arena, struct map *cases, enum subject subject,
                                  const char *path, const char *name, const char *abi)
{
    const char *group =
        arena_format(arena, "%s%s%s", subject_names[subject], abi ? "." : "", abi ? abi : "");
    const bool named = subject == SUBJECT_CONFIG && name;
    const char *title =
        arena_format(arena, "%s%s%s", path ? path : "", named ? ": " : "", named ? name : "");
    const char *key = arena_format(arena, "%s %s", group, title);
    struct map_entry *entry = map_enter(arena, cases, key, strlen(key));
    if (!entry->value)
        entry->value =
            arena_copy(arena, &(struct test_case){group, title}, sizeof(struct test_case));
    return entry->value;
}

static struct map collect_cases(struct arena *arena, const struct report *report)
{
    struct map cases = {0};
    if (report_lists_libraries(report)) {
        VECTOR_EACH(library, &report->audit->libraries)
            case_for(arena, &cases, SUBJECT_LIBRARY, (*library)->path, NULL,
                     abi_names[(*library)->abi]);
        VECTOR_EACH(config, &report->audit->configs) {
            const struct build_module *module = config->module;
            case_for(arena, &cases, SUBJECT_CONFIG, module->path, module->name,
                     module->abi == ABI_ANY ? NULL : abi_names[module->abi]);
        }
    }
    VECTOR_EACH(finding, &report->findings) {
        if (finding->beside_point && !report->verbose)
            continue;
        struct test_case *test =
            case_for(arena, &cases, finding->rule->subject, finding->subject_path,
                     finding->subject_name, finding->subject_abi);
        VECTOR_PUSH(arena, &test->findings, finding);
        if (!test->failure && finding->severity >= report->fail_on)
            test->failure = finding;
    }
    if (cases.entries.count == 0 && !report_lists_libraries(report))
        case_for(arena, &cases, SUBJECT_PROFILE, report->command, NULL, NULL);
    return cases;
}

static void open_case(struct arena *arena, struct text *out, const char *group, const char *name)
{
    text_format(out, "    <testcase classname=\"stackready.%s\" name=\"", group);
    append_xml(out, string_printable(arena, name));
    text_append(out, "\">\n");
}

static void append_case(struct arena *arena, struct text *out, const struct test_case *test)
{
    open_case(arena, out, test->group, test->name);
    if (test->failure) {
        text_format(out, "      <failure type=\"%s\" message=\"", test->failure->rule->id);
        append_xml(out, test->failure->message);
        text_append(out, "\">");
    } else if (test->findings.count) {
        text_append(out, "      <system-out>");
    }
    VECTOR_EACH(finding, &test->findings) {
        text_format(out, "%s[%s]: ", severity_names[(*finding)->severity], (*finding)->rule->id);
        append_xml(out, finding_prose(arena, *finding));
        text_append_char(out, '\n');
    }
    if (test->findings.count)
        text_append(out, test->failure ? "</failure>\n" : "</system-out>\n");
    text_append(out, "    </testcase>\n");
}

void report_junit(const struct report *report, struct text *out)
{
    SCOPED_ARENA(arena);
    const struct map cases = collect_cases(arena, report);
    const string_list problems = report->audit ? report->audit->problems : (string_list){0};
    size_t failures = 0;
    VECTOR_EACH(entry, &cases.entries)
        failures += ((const struct test_case *)entry->value)->failure != NULL;
    const char *counts =
        arena_format(arena, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                     cases.entries.count + problems.count, failures, problems.count);
    text_format(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"stackready\" %s>\n"
                "  <testsuite name=\"stackready %s\" %s>\n",
                counts, report->command, counts);
    VECTOR_EACH(entry, &cases.entries)
        append_case(arena, out, entry->value);
    VECTOR_EACH(problem, &problems) {
        open_case(arena, out, "input", *problem);
        text_append(out, "      <error type=\"unreadable-input\" message=\"");
        append_xml(out, string_printable(arena, *problem));
        text_append(out, "\"/>\n    </testcase>\n");
    }
    text_append(out, "  </testsuite>\n</testsuites>\n");
}
