/* Stacks that were printed as text. Errors name a line, but no file. */
#pragma once

#include "perf/model.h"

#define PASTED_DEPTH_LIMIT 100000

struct pasted_reader {
    struct arena *arena; /* for as long as the reading lasts */
    struct recording *recording;
    const struct recording_listener *listener;
    struct error *error;
    const char *text;
    size_t text_size;
    char *rest; /* the lines not yet taken */
    size_t line_number;
    size_t next_report;
    struct map events; /* by name */

    /* The sample at hand. Its strings point into the text. */
    bool is_open;
    struct sample sample;
    const char *event_name;
    enum caller_shift shift;
    VECTOR(uint64_t) addresses;
    VECTOR(struct pasted_frame) frames;
};

/* RECORDING_FORMAT_COUNT if the text holds no stacks. */
enum recording_format pasted_recognise(const char *text);
/* Cuts `text` up in place. The recording's format says how to read it. */
bool pasted_read(struct recording *recording, char *text, const struct recording_listener *listener,
                 struct error *error);

/* The next line without the blanks at its end, or NULL. */
char *pasted_next_line(struct pasted_reader *reader);
/* Both deliver the sample at hand, if there is one. They fail only past a limit. */
bool pasted_begin_sample(struct pasted_reader *reader);
bool pasted_end_sample(struct pasted_reader *reader);
/* `file` is a path, or NULL. Kernel frames above the first user frame are only counted. */
bool pasted_add_frame(struct pasted_reader *reader, uint64_t address, struct pasted_frame frame,
                      const char *file);

const char *skip_blanks(const char *text);
/* A hexadecimal number, with or without "0x". Returns what follows it, or NULL. */
const char *scan_hex(const char *text, uint64_t *value);
/* Takes "+0x1f" or "+31" off the end of a function's name, and makes that the frame's. */
void pasted_name_frame(struct pasted_frame *frame, char *name);
/* Takes "(...)" off the end of `text`, and returns what was inside; NULL if it does not end so. */
char *cut_parentheses(char *text);

/* Each recogniser looks at one line, which ends at a line feed or NUL. */
bool backtrace_recognise(const char *line);
bool backtrace_read(struct pasted_reader *reader);
bool perf_script_recognise(const char *line);
bool perf_script_read(struct pasted_reader *reader);
bool report_sample_recognise(const char *line);
bool report_sample_read(struct pasted_reader *reader);
bool folded_recognise(const char *line);
bool folded_read(struct pasted_reader *reader);
