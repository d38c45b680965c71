/* The reports that --out saves, one for each crash, and reads back in a later run. */
#pragma once

#include "cmd/findings.h"

#include <time.h>

/* Stores a report under --out, as coming from a file last changed at `changed`, and spools it. The
 * report may lose its command line. */
bool findings_keep(const struct findings *findings, json_object *report, const char *path,
                   const struct timespec *changed);

/* The report that an earlier run kept for this very version of a file, or NULL. */
json_object *findings_recall(const struct findings *findings, const char *path,
                             const struct timespec *changed);
