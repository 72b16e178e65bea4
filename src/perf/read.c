/* Tells the formats apart. */
#include "perf/perf_data.h"

#define HEAD_SIZE ((size_t)64 << 10)

static bool read_any(struct recording *recording, struct input *input,
                     const struct recording_listener *listener, struct error *error)
{
    const struct bytes head = input_peek(input, HEAD_SIZE);
    if (!head.size)
        return error_set(error, "the file is empty");
    if (perf_data_recognise(head))
        return perf_data_read(recording, input, listener, error);
    return error_set(error, "not a recording");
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
    return input && perf_data_recognise(input_peek(input, HEAD_SIZE));
}
