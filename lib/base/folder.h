#pragma once

#include <stdbool.h>

/* As mkdir -p, with access for the owner alone. */
bool make_private_folder(const char *path);
