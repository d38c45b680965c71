/* Takes the one crash out of a zip of core-dump-handler's, for `analyze`. */
#pragma once

#include <stdbool.h>

/* Writes to the empty file `out` the core, the description that unpack_zipped_crash() gives, and
 * the core's size as a uint64_t. False for any other file; it names a fault in such a zip itself.
 */
bool zipped_crash_write(const char *path, int out);
