/* Reads a member of an archive, with all the archives inside it. */
#pragma once

#include "cmd/batch/item.h"

/* `archive` is the file, which has `size` bytes. The worker's current path is the archive's, before
 * and after. */
void member_read(struct worker *worker, const struct item *archive, uint64_t size,
                 struct members *members);
