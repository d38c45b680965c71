/* Reads small files whole: those of /proc and /etc, and others' records. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As for openat(). The bytes and a zero after them, to free; or NULL, with errno set. `size` is
 * optional. */
char *system_file_read(int folder, const char *path, size_t *size);

/* The same for an open regular file of at most `max_size` bytes. `fd` may be -1. */
char *system_file_read_regular(int fd, size_t max_size, size_t *size);

/* These are 32 hex digits, or empty if unknown. */
void this_boot_id(char id[33]);
void this_machine_id(char id[33]);

bool is_this_boot(const char *boot_id);
