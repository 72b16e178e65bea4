/* Tells the formats apart. */
#include "perf/gmon_file.h"
#include "perf/pasted.h"
#include "perf/perf_data.h"

#define HEAD_SIZE ((size_t)64 << 10)
/* So much must be text before all of the file is loaded. */
#define TEXT_PROOF_SIZE 64
#define NO_BREAK_SPACE "\xc2\xa0"
#define GMON_SIZE_LIMIT ((size_t)1 << 30)

static const char *explain_other(struct bytes head)
{
    if (bytes_start_with(head, "\177ELF", 4) || bytes_start_with(head, "PK\3\4", 4))
        return "a binary or package, not a recording; name the recording first";
    if (bytes_start_with(head, "SIMPLEPERF", 10))
        return "a report that simpleperf converted for Android Studio; give the perf.data instead";
    if (bytes_start_with(head, "\x1f\x8b", 2) || bytes_start_with(head, "\3757zXZ", 5) ||
        bytes_start_with(head, "\x28\xb5\x2f\xfd", 4))
        return "a compressed file; unpack it, or pipe it in and name `-`";
    if (bytes_start_with(head, "version https://git-lfs", 23))
        return "a Git LFS pointer, not the file itself; run `git lfs pull`";
    return NULL;
}

static bool refuse(struct error *error)
{
    return error_set(error, "not a recording: it is no perf.data or gmon.out, and holds no stacks "
                            "from perf script, simpleperf, a flame graph or a tombstone");
}

/* Text that was copied from a web page has no-break spaces where it was indented or aligned. */
static char *decode_pasted(struct arena *arena, struct bytes content, struct error *error)
{
    char *text = file_decode_text(arena, content, error);
    char *to = text ? strstr(text, NO_BREAK_SPACE) : NULL;
    if (!to)
        return text;
    for (const char *from = to; *from; to++) {
        const char *after = string_after(from, NO_BREAK_SPACE);
        if (after)
            *to = ' ';
        else
            *to = *from;
        from = after ? after : from + 1;
    }
    *to = '\0';
    return text;
}

static bool read_text(struct recording *recording, struct input *input,
                      const struct recording_listener *listener, struct error *error)
{
    SCOPED_ARENA(scratch);
    if (!file_decode_text(scratch, input_peek(input, TEXT_PROOF_SIZE), error))
        return refuse(error);
    char *text = decode_pasted(scratch, input_peek(input, FILE_TEXT_LIMIT + 1), error);
    if (!text)
        return false;
    recording->format = pasted_recognise(text);
    return recording->format == RECORDING_FORMAT_COUNT
               ? refuse(error)
               : pasted_read(recording, text, listener, error);
}

static bool read_any(struct recording *recording, struct input *input,
                     const struct recording_listener *listener, struct error *error)
{
    const struct bytes head = input_peek(input, HEAD_SIZE);
    if (!head.size)
        return error_set(error, "the file is empty");
    if (perf_data_recognise(head))
        return perf_data_read(recording, input, listener, error);
    if (explain_other(head))
        return error_set(error, "%s", explain_other(head));
    if (!gmon_recognise(head))
        return read_text(recording, input, listener, error);
    const struct bytes content = input_peek(input, GMON_SIZE_LIMIT + 1);
    if (content.size > GMON_SIZE_LIMIT)
        return error_set(error, "larger than the limit of %zu MB", GMON_SIZE_LIMIT >> 20);
    return gmon_read(recording, content, error);
}

struct recording *recording_read(struct arena *arena, const char *path,
                                 const struct recording_listener *listener, struct error *error)
{
    SCOPED_ARENA(scratch);
    struct recording *recording =
        recording_new(arena, string_equal(path, "-") ? "standard input" : path, RECORDING_PERF);
    struct input *input = input_open(scratch, path, error);
    bool is_read = input && read_any(recording, input, listener, error);
    if (input && input->failure)
        is_read = error_set(error, "%s", strerror(input->failure));
    if (!is_read)
        error_prefix(error, "%s", recording->path);
    return is_read ? recording : NULL;
}

bool recording_recognise(const char *path)
{
    SCOPED_ARENA(scratch);
    struct error error;
    struct input *input = file_is_regular(path) ? input_open(scratch, path, &error) : NULL;
    if (!input)
        return false;
    const struct bytes head = input_peek(input, HEAD_SIZE);
    if (perf_data_recognise(head) || gmon_recognise(head))
        return true;
    const char *text = decode_pasted(scratch, head, &error);
    return text && pasted_recognise(text) != RECORDING_FORMAT_COUNT;
}
