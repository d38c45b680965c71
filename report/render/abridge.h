/* Names and paths, made to fit a line. "..." stands wherever something is left out. */
#pragma once

#include <stddef.h>

enum { MAX_ABRIDGED_NAME = 256 };

/* The name itself if it fits in `room`. Else its parameters go, and then its template arguments.
 * It may still not fit: an identifier is cut only at the end of the buffer. */
const char *abridge_name(const char *name, size_t room, char buffer[MAX_ABRIDGED_NAME]);

/* The path itself if it fits in `room`. Else its end, from a slash on, for the caller to put "..."
 * before. The file's own name always stays. */
const char *abridge_path(const char *path, size_t room);
