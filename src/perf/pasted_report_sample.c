/* What `simpleperf report-sample` prints: "key: value" lines, with a block for each sample. */
#include <stdlib.h>

#include "perf/pasted.h"

struct pending_frame {
    bool is_started;
    uint64_t address;
    const char *file;
    char *symbol;
};

bool report_sample_recognise(const char *line)
{
    return string_starts_with(skip_blanks(line), "vaddr_in_file: ");
}

static bool finish_frame(struct pasted_reader *reader, struct pending_frame *pending)
{
    const struct pending_frame done = *pending;
    *pending = (struct pending_frame){0};
    if (!done.is_started)
        return true;
    const bool has_file = done.file && !string_equal(done.file, "unknown");
    struct pasted_frame frame = {has_file ? FRAME_ADDRESS_ELF : FRAME_ADDRESS_RUN_TIME};
    if (done.symbol)
        pasted_name_frame(&frame, done.symbol);
    return pasted_add_frame(reader, done.address, frame, done.file);
}

static bool begin_sample(struct pasted_reader *reader)
{
    if (!pasted_begin_sample(reader))
        return false;
    reader->shift = reader->recording->abi == ABI_ARM64 ? SHIFT_ANDROID_UNWINDER : SHIFT_UNKNOWN;
    return true;
}

static void read_detail(struct pasted_reader *reader, const char *key, const char *value)
{
    struct recording *recording = reader->recording;
    const uint64_t number = strtoull(value, NULL, 10);
    if (string_equal(key, "event_type"))
        reader->event_name = value;
    else if (string_equal(key, "time"))
        reader->sample.time = number;
    else if (string_equal(key, "thread_id"))
        reader->sample.pid = reader->sample.tid = (uint32_t)number;
    else if (string_equal(key, "thread_name"))
        reader->sample.command = value;
    else if (string_equal(key, "lost_count"))
        recording->lost_samples = number;
    else if (string_equal(key, "app_package_name"))
        recording->app_package = arena_string(recording_arena(recording), value);
}

static bool read_pair(struct pasted_reader *reader, struct pending_frame *pending, const char *key,
                      char *value)
{
    if (string_equal(key, "sample"))
        return finish_frame(reader, pending) && begin_sample(reader);
    if (string_equal(key, "context_switch") || string_equal(key, "meta_info"))
        return finish_frame(reader, pending) && pasted_end_sample(reader);
    if (string_equal(key, "file_id"))
        return error_set(reader->error, "a dump of a protobuf report, which numbers its files; "
                                        "run report-sample on perf.data without --protobuf");
    if (string_equal(key, "vaddr_in_file")) {
        if (!finish_frame(reader, pending) || (!reader->is_open && !begin_sample(reader)))
            return false;
        pending->is_started = true;
        const char *end = scan_hex(value, &pending->address);
        return (end && !*end) || error_set(reader->error, "vaddr_in_file is no hexadecimal number");
    }
    if (string_equal(key, "file"))
        pending->file = value;
    else if (string_equal(key, "symbol"))
        pending->symbol = value;
    else
        read_detail(reader, key, value);
    return true;
}

bool report_sample_read(struct pasted_reader *reader)
{
    struct pending_frame pending = {0};
    for (char *line; (line = pasted_next_line(reader));) {
        char *colon = strchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        if (!read_pair(reader, &pending, skip_blanks(line), (char *)skip_blanks(colon + 1)))
            return false;
    }
    return finish_frame(reader, &pending);
}
