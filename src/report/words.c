#include "report/words.h"

#include "stackready/device.h"

const char *share_words(struct arena *arena, double share)
{
    return share < 0 ? "-" : string_percent(arena, share);
}

const char *shortened_name(struct arena *arena, const char *name, size_t limit)
{
    if (strnlen(name, limit + sizeof "...") < limit + sizeof "...")
        return name;
    while (limit && (name[limit] & 0xc0) == 0x80)
        limit--;
    return arena_format(arena, "%.*s...", (int)limit, name);
}

const char *encoding_word(enum encoding encoding)
{
    return encoding == ENCODING_NONE ? NULL : encoding_names[encoding];
}

const char *config_debug_word(const struct config *config)
{
    return config->debug_level_known ? debug_level_names[config->debug_level] : "unknown";
}

const char *sampler_word(const struct probe_result *probe)
{
    return probe->device.perf_refusal ? "SIGPROF" : "perf_event_open";
}
