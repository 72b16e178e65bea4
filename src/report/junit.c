/* JUnit XML: a test case for each library, module and package, or one for a recording or probe. */
#include "report/formats.h"
#include "report/grouping.h"
#include "report/libraries.h"
#include "report/markup.h"
#include "stackready/device.h"

struct test_case {
    const char *group;
    const char *name;
    const char *measured;          /* the figures of a recording or probe, or NULL */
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
    struct test_case *test = MAP_OBTAIN(arena, cases, key, struct test_case);
    test->group = group;
    test->name = title;
    return test;
}

/* Its name does not follow the findings, so that a CI server can keep its history. */
static struct test_case *sampled_case(struct arena *arena, struct map *cases,
                                      const struct report *report)
{
    const struct probe_result *probe = report->probe;
    const char *name = !probe                           ? report->diagnosis->recording->path
                       : probe->target == PROBE_DEVICE  ? "built-in workloads"
                       : probe->target == PROBE_PROCESS ? "process"
                                                        : probe->subject;
    struct test_case *test = case_for(arena, cases, SUBJECT_PROFILE, name, NULL, NULL);
    SCOPED_TEXT(overview);
    terminal_overview(&(struct terminal){.arena = arena, .out = &overview}, report);
    test->measured = arena_string(arena, text_string(&overview));
    return test;
}

static void add_finding(struct arena *arena, struct test_case *test, const struct finding *finding,
                        enum severity fail_on)
{
    VECTOR_PUSH(arena, &test->findings, finding);
    if (!test->failure && finding->severity >= fail_on)
        test->failure = finding;
}

static struct map collect_cases(struct arena *arena, const struct report *report)
{
    struct map cases = {0};
    struct test_case *sampled =
        report->diagnosis || report->probe ? sampled_case(arena, &cases, report) : NULL;
    if (report_lists_libraries(report)) {
        VECTOR_EACH(library, &report->audit->libraries)
            case_for(arena, &cases, SUBJECT_LIBRARY, (*library)->path, NULL,
                     abi_names[(*library)->abi]);
        VECTOR_EACH(config, &report->audit->configs)
            case_for(arena, &cases, SUBJECT_CONFIG, config->module->path, config->module->name,
                     config->abi == ABI_ANY ? NULL : abi_names[config->abi]);
    }
    VECTOR_EACH(finding, &report->findings) {
        if (!report_shows(report, finding))
            continue;
        const enum subject subject = finding->rule->subject;
        if (sampled)
            add_finding(arena, sampled, finding, report->fail_on);
        else if (!finding->modules.count)
            add_finding(arena,
                        case_for(arena, &cases, subject, finding->subject_path,
                                 finding->subject_name, finding->subject_abi),
                        finding, report->fail_on);
        for (size_t i = 0; !sampled && i < finding->modules.count; i++) {
            const struct holder *module = &finding->modules.items[i];
            add_finding(arena,
                        case_for(arena, &cases, subject, module->path, module->name, module->abi),
                        finding, report->fail_on);
        }
    }
    return cases;
}

static void open_case(struct arena *arena, struct text *out, const char *group, const char *name)
{
    text_format(out, "    <testcase classname=\"stackready.%s\" name=\"", group);
    append_xml(out, string_printable(arena, name));
    text_append(out, "\">\n");
}

static void append_findings(struct arena *arena, struct text *out, const struct test_case *test)
{
    VECTOR_EACH(finding, &test->findings) {
        text_format(out, "%s[%s]: ", severity_names[(*finding)->severity], (*finding)->rule->id);
        append_xml(out, finding_prose(arena, *finding));
        text_append_char(out, '\n');
    }
}

static void append_case(struct arena *arena, struct text *out, const struct test_case *test)
{
    open_case(arena, out, test->group, test->name);
    if (test->failure) {
        text_format(out, "      <failure type=\"%s\" message=\"", test->failure->rule->id);
        append_xml(out, test->failure->message);
        text_append(out, "\">");
        append_findings(arena, out, test);
        text_append(out, "</failure>\n");
    }
    if (test->measured || (!test->failure && test->findings.count)) {
        text_append(out, "      <system-out>");
        append_xml(out, test->measured ? test->measured : "");
        if (!test->failure)
            append_findings(arena, out, test);
        text_append(out, "</system-out>\n");
    }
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
