/* Judges each module of the build. */
#include "stackready/analysis/audit.h"

const char *const config_frames_names[CONFIG_FRAMES_COUNT] = {"kept", "unknown", "omitted"};

void configs_judge(struct audit *audit)
{
    VECTOR_EACH(module, &audit->build.modules) {
        struct config config = {.module = module, .frames = CONFIG_FRAMES_UNKNOWN};
        for (size_t i = 0; i < METHOD_COUNT; i++)
            config.verdicts[i] = VERDICT_UNKNOWN;
        VECTOR_PUSH(audit->arena, &audit->configs, config);
    }
}
