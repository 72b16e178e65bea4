/* Split DWARF: finding the other half of a skeleton unit, in a .dwp or a .dwo file. */
#pragma once

#include "dwarf/units.h"

struct split_finder;

/* `path` is that of the file with the skeletons, or NULL. */
struct split_finder *split_finder_new(struct arena *arena, const char *path);
/* False if there is none with the skeleton's id. Strings live as long as the finder. */
bool split_find(struct split_finder *finder, const struct unit_head *skeleton,
                struct unit_head *split);
