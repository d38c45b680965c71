/* Has a core analysed by inquest-examine, in a sandbox. It is a separate program because a fork
 * would inherit the mapped journal, the upload URL and other users' reports. */
#pragma once

#include "cmd/hook/crash.h"
#include "lib/base/buffer.h"
#include "report/variables.h"

/* inquest-examine gets the core as standard input, and as its one argument this JSON:
 *   {"uid", "gid", "groups": [], "seconds", "mib", "sysroot", "search": [], "slim", "values",
 *    "root": FD, "scratch": FD, "files": [FD]}
 * It writes a space before it reads anything, to show that it has started. Then it writes the
 * report as one line and the slim core, or says on standard error why not. */

struct examiner {
    const char *sysroot; /* may be NULL */
    const char *const *search;
    size_t search_count;
    unsigned seconds, mib;
    const char *scratch_folder; /* for what a piped or compressed core must spool */
    bool wants_slim;
    enum values_scope values;
};

struct examiner_result {
    json_object *report; /* NULL if the core gave none; then the crash's `no_core` says why */
    struct buffer slim;
};

/* Closes the crash's core. False only if the analysis could not start, which is worth a retry. */
bool examiner_run(const struct examiner *examiner, struct crash *crash,
                  struct examiner_result *result);
void examiner_result_deinit(struct examiner_result *result);
