/* Starts inquest-examine. It gets the core as standard input, and as its one argument this JSON:
 *
 *   "reader": {"uid", "gid", "groups": []}
 *       The user who crashed.
 *   "as_nobody"
 *       Whether the host's files are to be read as nobody, and not as that user.
 *   "root": FD, or
 *   "view": {"mounts": FD, "maps": FD, "root_path", "owner", "id", "time", "this_boot"}
 *       Where the process's own files are, if not on the host; see container/view.h.
 *   "files": [FD]
 *       The files that were deleted while they were mapped.
 *   "seconds", "mib", "sysroot", "search": [], "slim", "values", "scratch": FD, "trace": FD
 *
 * It writes a space before it reads anything, to show that it has started. Then it writes the
 * report as one line and the slim core, or says on standard error why not. */
#pragma once

#include "cmd/hook/examiner.h"

/* For a child process. `trace` may be -1. */
_Noreturn void examiner_execute(const struct examiner *examiner, const struct crash *crash,
                                int output, int messages, int trace);

/* For inquest-examine: the descriptor under that key, or -1 if there is none. */
static inline int examiner_request_fd(json_object *request, const char *key)
{
    return json_get(request, key) ? (int)json_get_number(request, key) : -1;
}
