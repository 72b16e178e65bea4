/* What the readers of text share. */
#include "perf/pasted.h"

#include <ctype.h>

#define PROGRESS_STEP ((size_t)1 << 20)
/* Only this much is searched for hints, and must be nothing but folded stacks to count as such. */
#define HINT_SIZE ((size_t)256 << 10)
#define FOLDED_PROOF_LINES 3

static const char *line_after(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool is_blank_or_comment(const char *line)
{
    line = skip_blanks(line);
    return *line == '\n' || *line == '\0' || (*line == '#' && !isdigit((unsigned char)line[1]));
}

/* A line of a log can look like a folded stack, so this form is the last to be believed. */
static bool starts_folded(const char *text)
{
    size_t count = 0;
    for (const char *line = text; *line && count < FOLDED_PROOF_LINES; line = line_after(line)) {
        if (folded_recognise(line))
            count++;
        else if (!is_blank_or_comment(line) && strchr(line, '\n'))
            return false;
    }
    return count && (count == FOLDED_PROOF_LINES || memchr(text, ';', strnlen(text, HINT_SIZE)));
}

enum recording_format pasted_recognise(const char *text)
{
    for (const char *line = text; *line; line = line_after(line)) {
        if (backtrace_recognise(line))
            return RECORDING_BACKTRACE;
        if (report_sample_recognise(line))
            return RECORDING_SIMPLEPERF_TEXT;
        if (perf_script_recognise(line))
            return RECORDING_PERF_SCRIPT;
    }
    return starts_folded(text) ? RECORDING_FOLDED : RECORDING_FORMAT_COUNT;
}

/* Android installs an app's libraries in a folder that names their ABI. */
static enum abi abi_from_paths(const char *text, size_t size)
{
    static const struct {
        const char *part;
        enum abi abi;
    } hints[] = {{"/lib/arm64", ABI_ARM64},
                 {"/lib/arm/", ABI_ARMEABI_V7A},
                 {"/lib/armeabi", ABI_ARMEABI_V7A},
                 {"/lib/x86_64/", ABI_X86_64},
                 {"/lib/x86/", ABI_X86},
                 {"/lib/riscv64/", ABI_RISCV64}};
    enum abi abi = ABI_ANY;
    for (size_t index = 0; index < COUNT_OF(hints); index++) {
        if (!memmem(text, LESSER(size, HINT_SIZE), hints[index].part, strlen(hints[index].part)))
            continue;
        if (abi != ABI_ANY && abi != hints[index].abi)
            return ABI_ANY;
        abi = hints[index].abi;
    }
    return abi;
}

bool pasted_read(struct recording *recording, char *text, const struct recording_listener *listener,
                 struct error *error)
{
    static bool (*const readers[RECORDING_FORMAT_COUNT])(struct pasted_reader *) = {
        [RECORDING_PERF_SCRIPT] = perf_script_read,
        [RECORDING_SIMPLEPERF_TEXT] = report_sample_read,
        [RECORDING_FOLDED] = folded_read,
        [RECORDING_BACKTRACE] = backtrace_read,
    };
    SCOPED_ARENA(arena);
    struct pasted_reader reader = {
        .arena = arena,
        .recording = recording,
        .listener = listener,
        .error = error,
        .text = text,
        .text_size = strlen(text),
    };
    reader.rest = text;
    recording->abi = abi_from_paths(text, reader.text_size);
    return (readers[recording->format](&reader) && pasted_end_sample(&reader)) ||
           error_prefix(error, "line %zu", reader.line_number);
}

char *pasted_next_line(struct pasted_reader *reader)
{
    char *line = reader->rest;
    if (!*line)
        return NULL;
    const size_t done = (size_t)(line - reader->text);
    if (done >= reader->next_report) {
        recording_report_progress(reader->listener, done, reader->text_size);
        reader->next_report = done + PROGRESS_STEP;
    }
    char *end = strchrnul(line, '\n');
    reader->rest = end + (*end == '\n');
    reader->line_number++;
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

static bool find_event(struct pasted_reader *reader)
{
    struct recording *recording = reader->recording;
    const char *name = reader->event_name ? reader->event_name : "samples";
    size_t *index = map_get(&reader->events, name);
    if (!index) {
        if (recording->events.count == EVENT_LIMIT)
            return error_set(reader->error, "more than the limit of %d events", EVENT_LIMIT);
        index = arena_copy(reader->arena, &recording->events.count, sizeof *index);
        map_put(reader->arena, &reader->events, name, index);
        VECTOR_PUSH(recording_arena(recording), &recording->events,
                    (struct recorded_event){.name = arena_string(recording_arena(recording), name),
                                            .call_graph = recording->call_graph});
    }
    reader->sample.event = *index;
    return true;
}

static void restore_addresses(struct pasted_reader *reader)
{
    struct sample *sample = &reader->sample;
    uint64_t *addresses = reader->addresses.items;
    if (reader->shift == SHIFT_NONE)
        return;
    for (size_t index = 0; index < sample->depth; index++)
        reader->frames.items[index].function_offset -= addresses[index];
    sample->return_slack =
        restore_return_addresses(addresses, sample->depth, sample->abi, reader->shift);
    for (size_t index = 0; index < sample->depth; index++)
        reader->frames.items[index].function_offset += addresses[index];
}

bool pasted_end_sample(struct pasted_reader *reader)
{
    struct sample *sample = &reader->sample;
    if (!reader->is_open)
        return true;
    reader->is_open = false;
    if (!find_event(reader))
        return false;
    sample->addresses = reader->addresses.items;
    sample->pasted = reader->frames.items;
    sample->depth = reader->frames.count;
    sample->in_kernel = sample->kernel_depth;
    sample->space = recording_space(reader->recording, sample->pid);
    restore_addresses(reader);
    recording_deliver(reader->recording, reader->listener, sample);
    return true;
}

bool pasted_begin_sample(struct pasted_reader *reader)
{
    if (!pasted_end_sample(reader))
        return false;
    reader->is_open = true;
    reader->sample = (struct sample){
        .count = 1, .abi = reader->recording->abi, .call_graph = reader->recording->call_graph};
    reader->event_name = NULL;
    reader->shift = SHIFT_NONE;
    reader->addresses.count = reader->frames.count = 0;
    return true;
}

static bool is_kernel_frame(uint64_t address, const char *file)
{
    return address >> 56 == 0xff ||
           (file && (string_starts_with(file, "[kernel") || string_ends_with(file, ".ko") ||
                     string_starts_with(path_base(file), "vmlinux")));
}

static bool is_unknown(const char *name)
{
    return !name || !*name || string_equal(name, "[unknown]") || string_equal(name, "unknown") ||
           string_equal(name, "<unknown>") || string_equal(name, "???");
}

bool pasted_add_frame(struct pasted_reader *reader, uint64_t address, struct pasted_frame frame,
                      const char *file)
{
    if (!reader->frames.count && is_kernel_frame(address, file)) {
        reader->sample.kernel_depth++;
        return true;
    }
    if (reader->frames.count == PASTED_DEPTH_LIMIT)
        return error_set(reader->error, "a stack is deeper than the limit of %d frames",
                         PASTED_DEPTH_LIMIT);
    if (!is_unknown(file))
        frame.file = recording_file(reader->recording, file, NULL);
    VECTOR_PUSH(reader->arena, &reader->addresses, address);
    VECTOR_PUSH(reader->arena, &reader->frames, frame);
    return true;
}

const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

const char *scan_hex(const char *text, uint64_t *value)
{
    if (text[0] == '0' && text[1] == 'x')
        text += 2;
    size_t digits = 0;
    for (*value = 0; digits <= 16 && isxdigit((unsigned char)text[digits]); digits++) {
        const int digit = tolower((unsigned char)text[digits]);
        *value = *value << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return digits && digits <= 16 ? text + digits : NULL;
}

/* simpleperf names a function that it does not know as "libx.so[+1f40]" or "*libx.so[+1f40]". */
void pasted_name_frame(struct pasted_frame *frame, char *name)
{
    char *plus = strrchr(name, '+');
    if (plus && plus > name && plus[-1] == '[' && string_ends_with(plus, "]"))
        return;
    if (plus) {
        const char *end =
            plus[1] == '0' && plus[2] == 'x' ? scan_hex(plus + 1, &frame->function_offset) : NULL;
        frame->has_function_offset =
            end ? !*end : string_to_count(plus + 1, UINT64_MAX, &frame->function_offset);
        if (frame->has_function_offset)
            *plus = '\0';
    }
    frame->function = is_unknown(name) ? NULL : name;
}

char *cut_parentheses(char *text)
{
    char *end = text + strlen(text);
    if (end == text || end[-1] != ')')
        return NULL;
    size_t depth = 0;
    for (char *open = end; open-- > text;) {
        depth += *open == ')';
        if (*open != '(' || --depth)
            continue;
        if (open > text && !isblank((unsigned char)open[-1]))
            return NULL;
        end[-1] = '\0';
        for (end = open; end > text && isblank((unsigned char)end[-1]);)
            end--;
        *end = '\0';
        return open + 1;
    }
    return NULL;
}
