/* The user's own adb: finding it, running it, and choosing among its devices. */
#pragma once

#include "device/link.h"

/* Sets the link's `adb` and `serial`. */
bool adb_connect(struct link *link, struct error *error);
/* A request to run adb with these words, for the chosen device if there is one yet. */
struct process_request adb_request(const struct link *link, const string_list *words);
/* False, with the reason, if adb was interrupted or fell silent. */
bool adb_answered(struct link *link, const struct process_result *result, struct error *error);
bool adb_run(struct link *link, const string_list *words, struct process_result *result,
             struct error *error);
