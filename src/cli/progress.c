/* One line on a terminal's stderr that shows how far long work has come. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"

#define QUIET_SECONDS 0.5
#define REDRAW_SECONDS 0.1

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double next_drawing;
static bool drawn;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void cli_progress_start(void)
{
    next_drawing = now() + QUIET_SECONDS;
}

void cli_progress(const char *activity, uint64_t done, uint64_t total)
{
    pthread_mutex_lock(&lock);
    if (now() >= next_drawing) {
        next_drawing = now() + REDRAW_SECONDS;
        if (isatty(STDERR_FILENO) && !string_equal(getenv("TERM"), "dumb")) {
            (void)fprintf(stderr, "\r%s", activity);
            if (total)
                (void)fprintf(stderr, ": %.0f%%", 100 * (double)done / (double)total);
            (void)fputs("\033[K", stderr);
            drawn = true;
        }
    }
    pthread_mutex_unlock(&lock);
}

void cli_progress_clear(void)
{
    pthread_mutex_lock(&lock);
    if (drawn)
        (void)fputs("\r\033[K", stderr);
    drawn = false;
    pthread_mutex_unlock(&lock);
}
