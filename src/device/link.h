/* Running commands on the device and moving files, through adb or, for this machine, directly. */
#pragma once

#include "stackready/base/process.h"
#include "stackready/device.h"

struct link {
    struct arena *arena;
    const struct probe_options *options;
    const char *adb; /* NULL for this machine */
    const char *serial;
    bool lost;                    /* the device stopped answering, so it is not waited for again */
    const char *host_directory;   /* private to this run */
    const char *device_directory; /* the same one, for this machine */
    const char *package;          /* once it is set, commands run as that app */
    const char *app_directory;    /* its copy of what it must execute */
    VECTOR(struct process *) keepers;
};

/* A list of the given strings, for the length of the enclosing block. */
#define WORDS(...)                                                                                 \
    (&(const string_list){.items = (const char *[]){__VA_ARGS__},                                  \
                          .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

/* Finds adb and the device, and makes both directories. Call link_close even if it fails. */
bool link_open(struct link *link, struct error *error);
/* Removes the directories. */
void link_close(struct link *link);
/* Makes later commands run as the app, with `program` copied from the device's directory to its. */
bool link_enter_app(struct link *link, const char *package, const char *program,
                    struct error *error);

/* Writes a file in the host's directory, and gives its path; or NULL. */
const char *link_stage(const struct link *link, const char *name, struct bytes content,
                       struct error *error);
/* Puts files of the host's directory in the device's. */
bool link_push(struct link *link, const string_list *paths, struct error *error);
/* The path on the device of a file that was pushed. */
const char *link_path(const struct link *link, const char *name);

/*
 * Runs a program on the device; no word is ever expanded. False if the link failed or the user
 * interrupted; the program's own failure is in `result`. With an `output_path`, which takes the
 * output, the program's input stays open for as long as the link does.
 */
bool link_run(struct link *link, const string_list *words, const char *output_path,
              struct process_result *result, struct error *error);
/* False, with the reason, if the device is no longer there. */
bool link_check(struct link *link, struct error *error);

/* What a failed program said last, or else how it ended. */
const char *link_complaint(struct arena *arena, const struct process_result *result);
