/* The trails of the latest crashes of large programs, kept so that a second report on a core opens
 * no debug information. A trail depends on the core's values, so it serves no other crash. */
#pragma once

#include "lib/fault/fault.h"

/* Sets what trail_follow() would, and reads the memory and opens the files that it did. False
 * unless all of those are as they were. */
bool trail_cache_read(const struct fault_scene *scene, struct inquest_fault *fault);

void trail_cache_write(const struct fault_scene *scene, const struct inquest_fault *fault);
