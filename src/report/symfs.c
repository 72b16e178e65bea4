/* What `symfs` wrote and left out, and how to point each profiler at it. */
#include "report/json.h"
#include "stackready/report/symbols.h"

/* Of the libraries that were copied, and of those without symbols, unless --verbose is given. */
#define PLAIN_ENTRY_LIMIT 8

static void print_entry(const struct terminal *terminal, const struct symfs_entry *entry)
{
    static const enum style styles[SYMFS_OUTCOME_COUNT] = {STYLE_GOOD, STYLE_GOOD, STYLE_WARNING,
                                                           STYLE_BAD, STYLE_BAD};
    const size_t indent = 12;
    terminal_print(terminal, styles[entry->outcome], "  %-10s",
                   symfs_outcome_names[entry->outcome]);
    terminal_print(terminal, STYLE_PLAIN, "%s (%s)", path_base(entry->path), abi_names[entry->abi]);
    if (entry->symbols)
        terminal_print(terminal, STYLE_DIM, " from %s", entry->symbols);
    terminal_newline(terminal);
    if (entry->reason) {
        terminal_print(terminal, STYLE_PLAIN, "%*s", (int)indent, "");
        terminal_wrap(terminal, indent, entry->reason);
        terminal_newline(terminal);
    }
}

static void print_outcome(const struct terminal *terminal, const struct symfs_result *result,
                          enum symfs_outcome outcome, bool verbose)
{
    const bool is_plain = outcome == SYMFS_COPIED || outcome == SYMFS_MISSING;
    const size_t limit = is_plain && !verbose ? PLAIN_ENTRY_LIMIT : SIZE_MAX;
    size_t seen = 0;
    VECTOR_EACH(entry, &result->entries)
        if (entry->outcome == outcome && seen++ < limit)
            print_entry(terminal, entry);
    if (seen > limit) {
        terminal_print(terminal, STYLE_DIM, "  %-10s%s more; --verbose lists them",
                       symfs_outcome_names[outcome], string_count(terminal->arena, seen - limit));
        terminal_newline(terminal);
    }
}

static void print_usage(const struct terminal *terminal, const char *directory)
{
    static const char *const commands[][2] = {
        {"simpleperf report --symfs ", ""},
        {"perf report --symfs ", ""},
        {"PERFETTO_BINARY_PATH=", " traceconv symbolize TRACE"},
    };
    SCOPED_TEXT(word);
    text_append_shell_word(&word, directory);
    terminal_paragraph(terminal);
    terminal_print(terminal, STYLE_PLAIN, "Use it with:");
    terminal_newline(terminal);
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        terminal_print(terminal, STYLE_BOLD, "  %s%s%s", commands[index][0], text_string(&word),
                       commands[index][1]);
        terminal_newline(terminal);
    }
}

void terminal_symfs(const struct terminal *terminal, const struct symfs_result *result,
                    bool verbose)
{
    const size_t placed = result->counts[SYMFS_COPIED] + result->counts[SYMFS_REPAIRED];
    if (result->entries.count == 0)
        terminal_print(terminal, STYLE_BOLD, "%s: no symbol file has a build id of the recording",
                       result->directory);
    else
        terminal_print(terminal, STYLE_BOLD, "%s: symbols for %s of %s %s", result->directory,
                       string_count(terminal->arena, placed),
                       string_count(terminal->arena, result->entries.count),
                       result->entries.count == 1 ? "library" : "libraries");
    terminal_newline(terminal);
    if (result->entries.count)
        terminal_paragraph(terminal);
    for (enum symfs_outcome outcome = 0; outcome < SYMFS_OUTCOME_COUNT; outcome++)
        print_outcome(terminal, result, outcome, verbose);
    if (placed)
        print_usage(terminal, result->directory);
}

static json_t *json_entry(const struct symfs_entry *entry)
{
    json_t *symbols = json_null();
    if (entry->symbols)
        symbols = json_pack("{so ss}", "path", json_text(entry->symbols), "relation",
                            relation_names[entry->relation]);
    return json_pack("{so ss so ss so so so}", "path", json_text(entry->path), "abi",
                     abi_names[entry->abi], "build_id", json_text(entry->build_id), "outcome",
                     symfs_outcome_names[entry->outcome], "reason", json_text(entry->reason),
                     "symbols", symbols, "files", json_texts(&entry->files));
}

void json_symfs(const struct symfs_result *result, struct text *out)
{
    json_t *root = json_document();
    json_t *libraries = json_array();
    VECTOR_EACH(entry, &result->entries)
        json_array_append_new(libraries, json_entry(entry));
    json_object_set_new(root, "directory", json_text(result->directory));
    json_object_set_new(root, "libraries", libraries);
    json_object_set_new(root, "warnings", json_texts(&result->warnings));
    json_finish(root, out);
}
