/* Has a core analysed by inquest-examine, in a sandbox. It is a separate program because a fork
 * would inherit the mapped journal, the upload URL and other users' reports. */
#pragma once

#include "cmd/hook/crash.h"
#include "lib/base/buffer.h"
#include "report/variables.h"

struct examiner {
    const char *sysroot; /* may be NULL */
    const char *const *search;
    size_t search_count;
    unsigned seconds, mib;
    const char *scratch_folder; /* for what a piped or compressed core must spool */
    bool wants_slim;
    enum values_scope values;
    bool is_verbose;
};

struct examiner_result {
    json_object *report; /* NULL if the core gave none; then the crash's `no_core` says why */
    struct buffer slim;
};

/* An analysis under way. It must stay at one address. A zeroed one needs no examination_deinit().
 */
struct examination {
    struct crash *crash;
    pid_t child;
    int output, messages, trace;
    FILE *copy; /* of the output, into `bytes` */
    struct buffer bytes;
    unsigned seconds;
    double seconds_used;
    bool is_over;      /* there is nothing more to wait for */
    bool has_finished; /* by itself, within its limits */
};

/* Closes the crash's core. With none, the examination is over at once. */
void examination_start(struct examination *examination, const struct examiner *examiner,
                       struct crash *crash);
/* Waits until one of up to MAX_ANALYSES has got further, until one of the `others` that is not -1
 * is readable, or for `seconds` if that is not -1. */
void examinations_wait(struct examination *const *all, size_t count, const int others[2],
                       int seconds);
/* For one that is over. False only if the analysis could not start, which is worth a retry. */
bool examination_finish(struct examination *examination, struct examiner_result *result);
void examination_deinit(struct examination *examination);

void examiner_result_deinit(struct examiner_result *result);
