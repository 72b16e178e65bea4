/* Usage: replay TARGET FILE...   Runs a fuzz target on each file, and needs no libFuzzer. */
#include <stdio.h>

#include "fuzz.h"

int main(int count, char **arguments)
{
    SCOPED_ARENA(arena);
    const struct target *target = target_find(count > 1 ? arguments[1] : NULL);
    /* A target changes the working directory, so all files are opened first. */
    struct bytes *inputs = ARENA_ARRAY(arena, struct bytes, count);
    for (int i = 2; i < count; i++) {
        struct error error;
        require(file_map(arena, arguments[i], &inputs[i], &error), error.message);
    }
    for (int i = 2; i < count; i++) {
        (void)fprintf(stderr, "%s\n", arguments[i]);
        target_run(target, inputs[i]);
    }
    return 0;
}
