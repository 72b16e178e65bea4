/* Running another program: without a shell, in a process group of its own, and never unbounded. */
#pragma once

#include <signal.h>

#include "stackready/base/error.h"
#include "stackready/base/lists.h"

#define PROCESS_TEXT_LIMIT ((size_t)1 << 16) /* of a stream that is kept in memory: its end */
#define PROCESS_FILE_LIMIT ((uint64_t)1 << 32)

struct process_request {
    const string_list *arguments; /* the first is looked up in PATH */
    const char *output_path;      /* where standard output goes; NULL keeps it as text */
    bool hold_input;              /* standard input stays open, and empty, while it is waited for */
    unsigned silence_seconds;     /* it is ended once it has written nothing for so long */
    const volatile sig_atomic_t *interrupted; /* it is ended once this is set; may be NULL */
    const char *temporary_directory;          /* its TMPDIR; NULL leaves it ours */
};

enum process_ending {
    PROCESS_EXITED,
    PROCESS_KILLED,
    PROCESS_SILENT,
    PROCESS_INTERRUPTED,
};

struct process_result {
    enum process_ending ending;
    int status; /* the exit status, or the signal that killed it */
    const char *output;
    const char *errors;
};

struct process;

/* NULL if it cannot be started. A process that still runs when the arena is freed is ended. */
struct process *process_start(struct arena *arena, const struct process_request *request,
                              struct error *error);
/* Waits for a whole line of output. False if the process ended, or had to be ended, first. */
bool process_await_line(struct process *process);
/* Ends the input that was held, and no longer heeds `interrupted`: for a process that tidies up. */
void process_release(struct process *process);
/* Waits for the end. False only if the output could not be stored. */
bool process_finish(struct process *process, struct process_result *result, struct error *error);

/* process_start, then process_finish. */
bool process_run(struct arena *arena, const struct process_request *request,
                 struct process_result *result, struct error *error);
bool process_succeeded(const struct process_result *result);
