/* Finds out what a file holds of its build. This parses it, so no program with network code may
 * call it. */
#pragma once

#include "cmd/symbols/build_file.h"

#include <limits.h>

/* `supplement_path` gets where the file says that its dwz file is. The error's message follows the
 * file's name; its kind is INQUEST_ERROR_UNSUPPORTED for a sound file that has no build-id. */
bool build_file_inspect(int fd, struct build_file *file, char supplement_path[PATH_MAX],
                        struct inquest_error *error);
