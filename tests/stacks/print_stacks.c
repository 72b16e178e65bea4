/* print_stacks METHOD PROFILE INPUT...: a line of "TID TIME ADDRESS..." for each sample. */
#include <inttypes.h>
#include <stdio.h>

#include "stackready/stacks.h"

static void print_stack(void *context, const struct sample *sample, const uint64_t *addresses,
                        size_t depth)
{
    (void)context;
    printf("%" PRIu32 " %" PRIu64, sample->tid, sample->time);
    for (size_t index = 0; index < depth; index++) {
        const struct mapping *mapping = address_space_find(sample->space, addresses[index]);
        /* As perf script does, give a mapped address as an offset in its file. */
        printf(" %" PRIx64,
               addresses[index] + (mapping ? mapping->file_offset - mapping->start : 0));
    }
    printf("\n");
}

int main(int count, char **arguments)
{
    SCOPED_ARENA(arena);
    struct error error = {"usage: print_stacks METHOD PROFILE INPUT..."};
    const int method = count >= 3 ? TERM_FIND(method_names, arguments[1]) : -1;
    struct audit_options inputs = {.rules = rules_load(arena, &(string_list){0}, &error)};
    for (int index = 3; index < count; index++)
        VECTOR_PUSH(arena, &inputs.inputs, arguments[index]);
    if (method >= 0 && inputs.rules) {
        const struct diagnose_options options = {.path = arguments[2],
                                                 .audit = audit_run(arena, &inputs),
                                                 .override_method = true,
                                                 .method = (enum method)method,
                                                 .observe = print_stack};
        if (diagnose(arena, &options, &error))
            return 0;
    }
    (void)fprintf(stderr, "%s\n", error.message);
    return 2;
}
