/* Small files of /proc and /etc. */
#pragma once

#include <stddef.h>

/* As for openat(). The bytes and a zero after them, to free; or NULL, with errno set. `size` is
 * optional. */
char *system_file_read(int folder, const char *path, size_t *size);

/* These are 32 hex digits, or empty if unknown. */
void this_boot_id(char id[33]);
void this_machine_id(char id[33]);
