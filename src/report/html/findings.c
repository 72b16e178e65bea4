/* A card for each cause. */
#include "report/html/sections.h"

#define LISTED_SUBJECT_LIMIT 200

const struct finding *finding_of_cause(const struct report *report, const struct cause *cause)
{
    VECTOR_EACH(finding, &report->findings) {
        if (report_shows(report, finding) && string_equal(finding->rule->id, cause->rule) &&
            (!cause->library || string_equal(finding->subject_path, cause->library)))
            return finding;
    }
    return NULL;
}

const char *finding_anchor(const struct page *page, const struct finding *finding)
{
    return arena_format(page->arena, "finding-%td", finding - page->report->findings.items);
}

static void print_others(const struct page *page, const struct finding_group *group)
{
    const char *others = group_others(page->arena, group);
    if (!others)
        return;
    const size_t count = group->findings.count;
    const size_t listed = page->report->verbose ? count : LESSER(count, LISTED_SUBJECT_LIMIT);
    page_print(page, "<details><summary>%s</summary>\n<ul class=\"others\">\n", others);
    for (size_t i = 0; i < listed; i++) {
        const struct finding *finding = group->findings.items[i];
        page_print(page, "<li><code>%s</code> %s</li>\n", finding->subject_path, finding->message);
    }
    if (listed < count)
        page_print(page, "<li>and %s more; --verbose lists them</li>\n",
                   string_count(page->arena, count - listed));
    page_print(page, "</ul></details>\n");
}

static void print_explanation(const struct page *page, const struct rule *rule)
{
    if (!*rule->explanation)
        return;
    page_print(page, "<details><summary>why it matters</summary>\n<p>");
    for (char *rest = arena_string(page->arena, rule->explanation); rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line)
            page_print(page, "%s\n", line);
        else if (rest)
            page_print(page, "</p><p>");
    }
    page_print(page, "</p></details>\n");
}

static void print_group(const struct page *page, const struct finding_group *group)
{
    static const enum tone tones[SEVERITY_COUNT] = {TONE_QUIET, TONE_WARNING, TONE_BAD};
    const struct finding *finding = group->findings.items[0];
    const enum tone tone = tones[finding->severity];
    page_print(page, "<article class=\"card flagged %s\" id=\"%s\">\n<h3>", tone_names[tone],
               finding_anchor(page, finding));
    page_badge(page, tone, severity_names[finding->severity]);
    page_print(page, " <code>%s</code></h3>\n<p class=\"message\">%s</p>\n", finding->rule->id,
               finding->message);
    const string_list evidence = finding_evidence(page->arena, finding);
    if (evidence.count) {
        page_print(page, "<ul class=\"evidence\">\n");
        VECTOR_EACH(line, &evidence)
            page_print(page, "<li>%s</li>\n", *line);
        page_print(page, "</ul>\n");
    }
    if (*finding->fix) {
        page_print(page, "<h4>Fix</h4>\n");
        page_code(page, finding->fix);
    }
    print_others(page, group);
    print_explanation(page, finding->rule);
    page_print(page, "</article>\n");
}

void html_findings(const struct page *page)
{
    const struct report *report = page->report;
    const group_list groups = findings_group(page->arena, report);
    page_section(page, "findings", "Findings");
    if (groups.count == 0)
        page_print(page, "<p class=\"card\">No %sfindings.</p>\n",
                   report->has_baseline ? "new " : "");
    VECTOR_EACH(group, &groups)
        print_group(page, group);
    page_print(page, "</section>\n");
}
