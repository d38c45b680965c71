/* The hook's indexes of debug files, in the folder `indexes`, which every user's analyses read.
 *
 * No analysis writes one, since a hostile core may have taken it over. It only suggests paths. The
 * hook opens each as nobody, and takes only a file that is root's alone to change and everyone's to
 * read. inquest-index then makes the index from that file and nothing else. */
#pragma once

#include "report/json_value.h"

#include <sys/stat.h>

/* For an analysis, which can look up names in it but not list it. -1 if there is none yet. */
int hook_indexes_open(const char *state_folder);

bool file_may_have_shared_index(const struct stat *status);

/* `paths` is whatever an analysis has suggested, and may be NULL. No index is waited for. */
void hook_indexes_suggest(const char *state_folder, unsigned limit_mib, json_object *paths);
