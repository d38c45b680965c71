/* A bug is new in a version if that version has shown it, and no older one has. */
#pragma once

#include "cmd/collector/query/selection.h"

/* Sets each bug's is_in_version and is_in_older_version. False when out of memory. */
bool selection_mark_versions(struct selection *selection);
