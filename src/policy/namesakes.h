/*
 * Namesakes are subjects of one run with the same name and ABI. Only their paths tell them apart,
 * and the next build may have another folder or file name. `app_ids` maps the paths of packages to
 * their manifests' package names.
 */
#pragma once

#include "stackready/base.h"

#define NO_NAMESAKE SIZE_MAX

/* The paths, with each app's id in place of its file name unless that makes two alike. */
string_list namesakes_label(struct arena *arena, const string_list *paths,
                            const struct map *app_ids);
/* Cuts from the labels the leading folders that are not needed to tell them apart. */
void namesakes_shorten(string_list *labels);

/*
 * For each of this run's `paths`, the index of the earlier run's label that stands for it, or
 * NO_NAMESAKE. Both lists are in the order of their paths.
 */
const size_t *namesakes_pair(struct arena *arena, const string_list *labels,
                             const string_list *paths, const struct map *app_ids);
