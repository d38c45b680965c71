/* A small process is copied whole. For a large one, that would take longer than the analysis, so
 * the analysis is rehearsed, with the files at hand and for a limited time, to learn what it reads.
 */
#include "cmd/analyze/process_copy.h"

#include "cmd/isolate/helper_program.h"
#include "cmd/isolate/shared_memory.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

enum { SMALL_PROCESS = 64 << 20, MAX_COPY = 512 << 20, BESIDES_REHEARSED = 8 << 20 };
/* The rehearsal is given about as long as the copy would take. */
static const double BYTES_PER_SECOND = 500e6;

/* Returns whether it read all that the analysis will. */
static bool rehearse(struct live_copy *copy, struct analysis *analysis, struct page_log *log,
                     double seconds)
{
    int ends[2];
    char verdict = 0;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    AUTO_CLOSE int answer = ends[0];
    pid_t child = fork();
    if (child == 0) {
        /* The guard's memory is shared, and its verdicts are for the real analysis. */
        analysis->guard = guard_create();
        analysis->debuginfod.is_cancelled = true;
        analysis->verbose = NULL;
        live_copy_log_reads(copy, log);
        bool is_done = analysis->guard && analysis_report(analysis, copy->process);
        _exit(write(ends[1], is_done && !analysis->debuginfod.was_refused ? "y" : "n", 1) != 1);
    }
    close(ends[1]);
    if (child < 0)
        return false;
    bool has_answered =
        helper_await_output(answer, clock_seconds() + seconds) && read(answer, &verdict, 1) == 1;
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return has_answered && verdict == 'y';
}

static uint64_t largest_copy(void)
{
    struct sysinfo system;

    return sysinfo(&system) == 0 ? MIN(MAX_COPY, (uint64_t)system.totalram * system.mem_unit / 16)
                                 : SMALL_PROCESS;
}

bool process_copy(struct live_copy *copy, struct analysis *analysis,
                  struct inquest_process *process, pid_t tid, struct copy_options options)
{
    if (!live_copy_start(copy, process, tid, options.is_ending))
        return false;

    uint64_t budget = MAX(SMALL_PROCESS, largest_copy());
    struct page_log *log = copy->written_size > (options.reads_more ? budget : SMALL_PROCESS)
                               ? shared_allocate(sizeof *log)
                               : NULL;
    if (log &&
        rehearse(copy, analysis, log, (double)MIN(copy->written_size, budget) / BYTES_PER_SECOND) &&
        !options.reads_more)
        budget = BESIDES_REHEARSED;
    live_copy_take(copy, log, budget);
    if (log)
        shared_free(log, sizeof *log);
    return true;
}
