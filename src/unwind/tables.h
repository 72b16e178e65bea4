/* What the readers of the three tables share. */
#pragma once

#include "stackready/unwind.h"

void entries_sort(unwind_entry_list *entries);
