/* Looks at the start of a file without blocking on a FIFO or a device. */
#pragma once

#include <stddef.h>

/* Reads the start of a regular file, and returns how much. Anything else is left unopened. */
size_t peek_file(const char *path, void *head, size_t size);
