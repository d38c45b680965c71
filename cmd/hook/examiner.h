/* Has a core analysed by inquest-examine, in a sandbox. It is a separate program because a fork
 * would inherit the mapped journal, the upload URL and other users' reports. */
#pragma once

#include "cmd/hook/crash.h"
#include "cmd/hook/examiner_result.h"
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
    bool uses_indexes; /* those in the scratch folder, which is the hook's own */
};

/* An analysis under way, which must stay at one address. A zeroed one holds nothing to free. */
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
/* Waits until an examination writes, ends or runs out of time; until one of the descriptors in
 * `others` is readable; or for `seconds`. A descriptor or `seconds` of -1 is ignored. `count` is at
 * most MAX_ANALYSES. */
void examinations_wait(struct examination *const *all, size_t count, const int others[2],
                       int seconds);
/* For one that is over. False only if the analysis could not start, which is worth a retry. */
bool examination_finish(struct examination *examination, struct examiner_result *result);
void examination_deinit(struct examination *examination);
