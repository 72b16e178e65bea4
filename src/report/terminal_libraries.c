/* The verdict tables. Libraries with the same verdicts share a row. */
#include "report/formats.h"
#include "report/grouping.h"

/* Up to this many libraries of an ABI each get their own row. */
#define SEPARATE_ROWS 6
#define FIXED_COLUMNS 4

struct listing {
    const struct terminal *terminal;
    const struct report *report;
    struct map by_package;
    term_set methods;
    struct table table;
};

static void add_cell(struct listing *listing, const char *text, enum style style, bool right)
{
    table_add(listing->terminal, &listing->table, (struct cell){text, style, right});
}

static void add_heading(struct listing *listing, enum abi abi)
{
    add_cell(listing, abi_names[abi], STYLE_BOLD, false);
    add_cell(listing, "frames", STYLE_DIM, true);
    add_cell(listing, "unwind", STYLE_DIM, true);
    add_cell(listing, "symbols", STYLE_DIM, false);
    for (enum method method = 0; method < METHOD_COUNT; method++) {
        if (listing->methods & TERM_BIT(method))
            add_cell(listing, method_names[method], STYLE_DIM, false);
    }
}

/* The share, or the span of the row's shares. */
static const char *span_of(const struct terminal *terminal, const library_list *row, bool frames)
{
    double least = -1;
    double most = -1;
    VECTOR_EACH(library, row) {
        const double share = frames ? (*library)->frame_cover : (*library)->table_cover;
        least = share >= 0 && (least < 0 || share < least) ? share : least;
        most = GREATER(most, share);
    }
    const char *low = terminal_percent(terminal, least);
    const char *high = terminal_percent(terminal, most);
    if (string_equal(low, high))
        return low;
    return arena_format(terminal->arena, "%.*s-%s", (int)strlen(low) - 1, low, high);
}

static const char *label_of(const struct listing *listing, const library_list *row,
                            const struct map *name_counts)
{
    const struct library *first = row->items[0];
    const size_t *uses = map_get(name_counts, first->name);
    const char *name = *uses > 1 ? first->path : first->name;
    if (row->count == 1)
        return name;
    return arena_format(listing->terminal->arena, "%s and %s more", name,
                        terminal_count(listing->terminal, row->count - 1));
}

static void add_row(struct listing *listing, const library_list *row, const char *label)
{
    const struct library *first = row->items[0];
    const bool idle = !first->worth_sampling;
    const bool wrong_symbols = first->symbols_path && first->relation != RELATION_MATCH;
    add_cell(listing, label, idle ? STYLE_DIM : STYLE_PLAIN, false);
    add_cell(listing, idle ? "-" : span_of(listing->terminal, row, true), STYLE_PLAIN, true);
    add_cell(listing, idle ? "-" : span_of(listing->terminal, row, false), STYLE_PLAIN, true);
    add_cell(listing, library_symbols(first), wrong_symbols ? STYLE_BAD : STYLE_PLAIN, false);
    for (enum method method = 0; method < METHOD_COUNT; method++) {
        const enum verdict verdict = first->verdicts[method];
        if (listing->methods & TERM_BIT(method))
            add_cell(listing, idle ? "no code" : verdict_names[verdict],
                     idle ? STYLE_DIM : style_of_verdict(verdict), false);
    }
}

/* Libraries that need attention get a greater number. */
static unsigned trouble_of(const struct listing *listing, const struct library *library)
{
    unsigned sum = 0;
    unsigned pattern = 0;
    for (enum method method = 0; library->worth_sampling && method < METHOD_COUNT; method++) {
        const unsigned verdict =
            listing->methods & TERM_BIT(method) ? library->verdicts[method] : 0;
        sum += verdict;
        pattern = pattern * VERDICT_COUNT + verdict;
    }
    const unsigned symbols =
        library->symbols_path ? 2 + library->relation : library->debug_level == DEBUG_NONE;
    return (library->worth_sampling + sum) << 16 | pattern << 4 | symbols;
}

struct ranked {
    const struct library *library;
    unsigned trouble;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first;
    const struct ranked *b = second;
    const double one = facts_number(&a->library->facts, FACT_CODE_SIZE);
    const double other = facts_number(&b->library->facts, FACT_CODE_SIZE);
    if (a->trouble != b->trouble)
        return COMPARE(b->trouble, a->trouble);
    return one != other ? COMPARE(other, one) : strcmp(a->library->path, b->library->path);
}

static void add_abi(struct listing *listing, const struct package *package, enum abi abi)
{
    struct arena *arena = listing->terminal->arena;
    VECTOR(struct ranked) ranking = {0};
    struct map name_counts = {0};
    const library_list *libraries = libraries_of(&listing->by_package, package);
    VECTOR_EACH(item, libraries) {
        const struct library *library = *item;
        if (library->abi != abi)
            continue;
        VECTOR_PUSH(arena, &ranking, (struct ranked){library, trouble_of(listing, library)});
        struct map_entry *entry =
            map_enter(arena, &name_counts, library->name, strlen(library->name));
        entry->value = entry->value ? entry->value : ARENA_NEW(arena, size_t);
        ++*(size_t *)entry->value;
    }
    if (ranking.count == 0)
        return;
    VECTOR_SORT(&ranking, compare_ranked);
    add_heading(listing, abi);

    const bool share_rows = ranking.count > SEPARATE_ROWS && !listing->report->verbose;
    library_list row = {0};
    for (size_t i = 0; i < ranking.count; i++) {
        VECTOR_PUSH(arena, &row, ranking.items[i].library);
        if (share_rows && i + 1 < ranking.count &&
            ranking.items[i + 1].trouble == ranking.items[i].trouble)
            continue;
        add_row(listing, &row, arena_format(arena, "  %s", label_of(listing, &row, &name_counts)));
        row.count = 0;
    }
}

static void print_package(struct listing listing, const struct package *package)
{
    const struct terminal *terminal = listing.terminal;
    const char *headline = package_headline(terminal->arena, listing.report->audit, package);
    if (!headline)
        return;
    listing.table.columns = FIXED_COLUMNS + (size_t)__builtin_popcount(listing.methods);
    for (size_t i = 0; i < COUNT_OF(report_abi_order); i++)
        add_abi(&listing, package, report_abi_order[i]);
    terminal_paragraph(terminal);
    terminal_print(terminal, STYLE_BOLD, "%s", headline);
    terminal_paragraph(terminal);
    table_print(terminal, &listing.table);
}

void terminal_libraries(const struct terminal *terminal, const struct report *report)
{
    const struct listing listing = {terminal, report,
                                    report_libraries_by_package(terminal->arena, report),
                                    report_methods(report)};
    VECTOR_EACH(package, &report->audit->inventory->packages)
        print_package(listing, *package);
    print_package(listing, NULL);
}
