/* Copying from the device the files that samples pass through. */
#pragma once

#include "device/grading.h"

/* Fills the grading's `files`. One that cannot be read is a notice, and its stacks go unjudged. */
bool fetch_sampled_files(struct session *session, struct grading *grading, struct error *error);
