/* The folders of a spool in which reports wait for other URLs than the one in use. Those reports
 * are sent to this URL only if the user asks. */
#pragma once

#include "cmd/upload/spool.h"

#include <limits.h>

struct other_folder {
    char path[PATH_MAX];
    size_t waiting; /* at least 1 */
};

typedef ARRAY(struct other_folder) other_folders;

/* `url` may be empty, and then every folder counts. The caller frees the items. Changes nothing. */
other_folders spool_others_list(const char *spool_folder, const char *url);
/* Prints a line about the folder, which ends with `advice`. */
void spool_other_complain(const struct other_folder *folder, const char *advice);

/* Moves the folder's waiting reports and their cores to `spool`, and adds their number to `moved`.
 * After a kill or a failure, each report is in one of the two folders. */
bool spool_other_redirect(const struct other_folder *folder, const struct spool *spool,
                          size_t *moved, struct inquest_error *error);
