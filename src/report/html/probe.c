/* The device, and what each method measured on it. */
#include "report/html/sections.h"
#include "stackready/device.h"

static const term_set measured_methods = TERM_BIT(PROBE_METHOD_COUNT) - 1;

static void print_device(const struct page *page, const struct probe_result *probe)
{
    const struct device_facts *device = &probe->device;
    page_print(page, "<h3>%s", device->serial ? device->serial : "This machine");
    if (device->model)
        page_print(page, " (%s)", device->model);
    page_print(page, "</h3>\n<p class=\"hint\">");
    if (device->android_release)
        page_print(page, "Android %s, ", device->android_release);
    page_print(page, "Linux %s, ", device->kernel);
    VECTOR_EACH(abi, &device->abis)
        page_print(page, "%s, ", abi_names[*abi]);
    page_print(page, "%zu KB pages. Sampled through %s at %s Hz.</p>\n",
               (size_t)device->page_size / 1024, sampler_word(probe),
               string_count(page->arena, probe->rate));
}

/* Ends the row. `predicted` may be NULL. */
static void print_shares(const struct page *page, const struct measurement *by_method,
                         const enum verdict *predicted)
{
    for (enum method method = 0; method < PROBE_METHOD_COUNT; method++) {
        const double share = by_method[method].whole_share;
        page_print(page, "<td data-label=\"%s\">", method_names[method]);
        if (share < 0)
            page_badge(page, TONE_QUIET, "not measured");
        else
            page_badge(page, share >= page->report->probe->min_whole ? TONE_GOOD : TONE_BAD,
                       share_words(page->arena, share));
        if (predicted)
            page_print(page, " <small>predicted %s</small>", verdict_names[predicted[method]]);
        page_print(page, "</td>");
    }
    page_print(page, "</tr>\n");
}

static void print_walks(const struct page *page, const struct probe_result *probe)
{
    static const char *const headings[] = {"Workload", "ABI", "Frame records"};
    page_print(page, "<p>The share of stacks that are exactly right:</p>\n");
    page_table(page, "measured", headings, COUNT_OF(headings), measured_methods);
    VECTOR_EACH(walk, &probe->walks) {
        page_print(page, "<tr><th scope=\"row\">%s</th>", walk->workload);
        page_cell(page, headings[1], abi_names[walk->abi]);
        page_cell(page, headings[2], walk->layout ? walk->layout : "none");
        print_shares(page, walk->by_method, NULL);
    }
    page_table_end(page);
    if (probe->overhead >= 0)
        page_print(page, "<p class=\"hint\">Sampling slowed the workload by about %s.</p>\n",
                   share_words(page->arena, probe->overhead));
}

static void print_outcomes(const struct page *page, const struct probe_result *probe)
{
    static const char *const headings[] = {"Library"};
    page_print(page, "<p>The share of stacks of <code>%s</code> that each left unbroken:</p>\n",
               probe->subject);
    page_table(page, "measured", headings, COUNT_OF(headings), measured_methods);
    VECTOR_EACH(library, &probe->libraries) {
        page_print(page, "<tr><th scope=\"row\">%s%s</th>", library->name,
                   library->other_build ? " (another build)" : "");
        print_shares(page, library->by_method, library->predicted);
    }
    if (probe->target != PROBE_FLAGS) {
        page_print(page, "<tr><th scope=\"row\"><b>Whole stacks</b></th>");
        print_shares(page, probe->by_method, NULL);
    }
    page_table_end(page);
}

void html_probe(const struct page *page)
{
    const struct probe_result *probe = page->report->probe;
    page_section(page, "device", "Device");
    page_print(page, "<div class=\"card\">\n");
    print_device(page, probe);
    if (probe->target == PROBE_DEVICE)
        print_walks(page, probe);
    else
        print_outcomes(page, probe);
    page_print(page, "</div>\n</section>\n");
}
