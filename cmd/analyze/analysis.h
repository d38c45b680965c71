/* What every command that reads cores shares: the options that say where files are, and a session
 * wired to the guard, the debuginfod client and the progress bar. */
#pragma once

#include "cmd/analyze/binary_store.h"
#include "cmd/analyze/debuginfod.h"
#include "cmd/analyze/stopped_threads.h"
#include "cmd/analyze/verbose_log.h"
#include "cmd/isolate/guard.h"
#include "lib/base/array.h"
#include "report/rules.h"
#include "report/variables.h"

#include <argp.h>
#include <limits.h>

struct analysis {
    struct inquest_options options;
    enum values_scope values;
    struct rules rules;
    ARRAY(const char *) search;
    struct binary_store searched; /* the files of the archives in --search, all numbered 0 */
    char cache[PATH_MAX];
    unsigned index_mib;
    struct debuginfod debuginfod;
    struct guard *guard;
    struct inquest_session *session;
    _Atomic uint64_t *heartbeat; /* counts up while there is progress; optional */
    struct verbose_log *verbose; /* NULL without --verbose */
};

/* Its input is a zeroed struct analysis. */
extern const struct argp analysis_argp;

/* --values. Its input is an enum values_scope. */
extern const struct argp values_argp;
/* For --values. `which` is its argument, or NULL. */
enum values_scope parse_values_scope(struct argp_state *state, const char *which);

/* These say what went wrong themselves. "-" is standard input. */
bool analysis_start(struct analysis *analysis);
struct inquest_process *analysis_open(struct analysis *analysis, const char *path);
/* Takes a JSON report too: `stored` is set then, and the result is NULL. */
struct inquest_process *analysis_open_any(struct analysis *analysis, const char *path,
                                          json_object **stored);
/* Adds when and where the core that was opened crashed, as far as its file says. */
void analysis_add_origin(json_object *report, struct inquest_process *process);
/* Puts a new session in the place of the old, under the same guard. */
bool analysis_restart_session(struct analysis *analysis);
/* Writes the cache, and has large debug files that are met again and again indexed in the
 * background. Ending a session does this too. */
void analysis_save(struct analysis *analysis);
/* Ends the session. Another may be started. */
void analysis_stop(struct analysis *analysis);
void analysis_deinit(struct analysis *analysis);

/* Has the guard fork now, not at the first file: for work that cannot be taken over half done. */
void analysis_start_guard(struct analysis *analysis);

/* NULL when out of memory. */
json_object *analysis_report(struct analysis *analysis, struct inquest_process *process);
json_object *analysis_live_report(struct analysis *analysis, struct inquest_process *process,
                                  const struct stopped_threads *held);
/* Names a stored report's frames from the files that are to be had now. */
void analysis_refresh(struct analysis *analysis, json_object *report);

static inline void cleanup_process(struct inquest_process **process)
{
    inquest_close(*process);
}
#define AUTO_PROCESS CLEANUP(cleanup_process)
