/* What the path of a file or a member says about it. */
#pragma once

#include "cmd/batch/content.h"

/* What the name says that the file is, such as "a core", if its content is something else; or NULL.
 */
const char *name_contradicted_by(const char *path, const struct content *content);

bool name_is_like_core(const char *path);

/* Does the glob match the end of the path, starting at the name of a file, folder or member? From
 * the offset `members_from` on, a match of a folder that holds it will do. */
bool name_matches_glob(const char *glob, const char *path, size_t members_from);
