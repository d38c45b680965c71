/* Finds a source file whose recorded path lacks its leading folders, such as "org/shop/Cart.java".
 */
#pragma once

#include "lib/base/arena.h"
#include "lib/files/root.h"

struct source_folders;

/* Lists the folders near the top of the working folder and of `roots`. The list lives in the arena,
 * and is NULL when out of memory. */
const struct source_folders *source_folders_list(const struct root *roots, size_t count,
                                                 struct arena *arena);

/* Opens the listed file whose path ends in `path`. Returns -1 if there is none, or more than one.
 */
int source_folders_open(const struct source_folders *folders, const char *path);
