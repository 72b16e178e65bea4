/* Reads the build files of an audit. */
#include "stackready/analysis/audit.h"

void configs_read(struct audit *audit)
{
    const struct build_options options = {
        .abis = audit->options->abis,
        .variant = audit->options->variant,
        .min_sdk = audit->options->min_sdk,
    };
    VECTOR_EACH(file, &audit->inventory->other_files) {
        if (!file->named && !build_file_recognised(file->path))
            continue;
        struct error error;
        if (!build_read(audit->arena, file->path, &options, &audit->build, &error))
            VECTOR_PUSH(audit->arena, &audit->problems, arena_string(audit->arena, error.message));
    }
}
