/* Grading samples by each method as `diagnose` does, and comparing that with `check`. */
#pragma once

#include "device/session.h"

enum {
    LEAST_SAMPLES = 20, /* that a share must rest on to be held against a verdict */
};

/* A copy here of a file that the device mapped. */
struct device_file {
    const char *host_path;
    const char *shown_path; /* what reports call it */
    const char *device_path;
};

struct grading {
    struct perf_file file;
    VECTOR(struct device_file) files;
    struct diagnose_options options; /* the caller may set `layout`, `observe` and `context` */
    struct audit *audit;             /* of `files` */
    struct diagnosis *by_method[PROBE_METHOD_COUNT];
};

/* Starts with the samples of one capture, and no files. */
struct grading *grading_new(const struct session *session, const struct capture *capture,
                            uint32_t stack_copy_size);
/* Writes the samples to `options.path`. */
bool grading_write(const struct grading *grading, struct error *error);
/* Audits `files` with the given build files, and writes the samples with their build ids. */
bool grading_prepare(const struct session *session, struct grading *grading,
                     const string_list *build_files, struct error *error);
bool grading_diagnose(const struct session *session, struct grading *grading, enum method method,
                      struct error *error);

/* The worst of the methods that were asked for, or else the better of fp and dwarf. */
enum method grading_decisive_method(const struct session *session,
                                    const struct measurement by_method[PROBE_METHOD_COUNT]);
/* Saves the file of --record, if one was asked for, with the stacks that `method` uses. */
bool grading_record(const struct session *session, const struct perf_file *file, enum method method,
                    struct error *error);

/* Adds a library to the result, and says so if `library`'s verdicts in `audit` are stricter. */
void grading_add_outcome(const struct session *session, const struct audit *audit,
                         const struct library *library, bool asked_about,
                         struct library_outcome outcome);
/* Makes a diagnosis, its findings and a prediction (which may be NULL) those of the result. */
void grading_conclude(const struct session *session, struct diagnosis *diagnosis,
                      const struct audit *prediction);
