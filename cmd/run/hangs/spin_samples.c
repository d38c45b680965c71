#include "cmd/run/hangs/spin_samples.h"

#include "cmd/run/hangs/process_files.h"
#include "cmd/run/hangs/process_waits.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/io.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { ENOUGH_SAMPLES = 16, MAX_THREADS = 64 };
static const double QUIET_SECONDS = 0.1, FIRST_SAMPLES_SECONDS = 2;

static void forget(struct spinner *spinner)
{
    free(spinner->samples);
    *spinner = (struct spinner){0};
}

static struct spinner *find(struct spin_samples *samples, pid_t tid)
{
    for (size_t i = 0; i < MAX_SPINNERS; i++)
        if (samples->spinners[i].tid == tid)
            return &samples->spinners[i];
    return NULL;
}

static void look_at_thread(struct spinner *spinner, pid_t tid, bool is_time_up)
{
    struct proc_status status = proc_status(tid);
    double now = clock_seconds();

    /* A thread that is being killed must keep its samples. */
    if (status.state && (spinner->is_interrupted || status.state == 't' ||
                         status.pending & (signal_bit(SIGKILL) | signal_bit(SIGSTOP))))
        return;
    if (status.state != 'R')
        return is_time_up && spinner->sample_count ? (void)0 : forget(spinner);

    uint64_t transfers = thread_transfer_count(tid);
    bool has_blocked = status.switches != spinner->switches || transfers != spinner->transfers;
    /* A single wait may have been for our own reading of its memory. */
    if (!is_time_up && (status.switches > spinner->switches + 1 || transfers != spinner->transfers))
        spinner->sample_count = 0;
    if (!spinner->tid || has_blocked)
        spinner->quiet_since = now;
    /* The kernel does not restart an epoll_wait() that an interruption happens to meet. */
    if (now >= spinner->quiet_since + QUIET_SECONDS && !spinner->sample_count &&
        process_has_epoll(tid))
        spinner->quiet_since = now;
    spinner->tid = tid;
    spinner->transfers = transfers;
    spinner->is_interrupted = (now >= spinner->quiet_since + QUIET_SECONDS || is_time_up) &&
                              ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0;
    spinner->switches = status.switches + spinner->is_interrupted;
}

bool spin_samples_are_few(const struct spin_samples *samples)
{
    double now = clock_seconds();

    for (size_t i = 0; i < MAX_SPINNERS; i++) {
        const struct spinner *spinner = &samples->spinners[i];
        if (spinner->tid && spinner->samples_taken < ENOUGH_SAMPLES &&
            (spinner->samples_taken || spinner->is_interrupted) &&
            now < spinner->quiet_since + FIRST_SAMPLES_SECONDS)
            return true;
    }
    return false;
}

bool spin_samples_look(struct spin_samples *samples, pid_t pid, bool is_time_up)
{
    struct timespec used;
    pid_list threads = {0};
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0 ||
        nanoseconds(used) == samples->cpu_time)
        return false;
    samples->cpu_time = nanoseconds(used);
    for (struct spinner *known = samples->spinners; known < samples->spinners + MAX_SPINNERS;
         known++)
        if (known->tid)
            look_at_thread(known, known->tid, is_time_up);
    proc_threads(pid, &threads);
    ARRAY_FOR_EACH (tid, &threads)
        if ((threads.count <= MAX_THREADS || *tid == pid || is_time_up) && !find(samples, *tid) &&
            find(samples, 0))
            look_at_thread(find(samples, 0), *tid, is_time_up);
    free(threads.items);
    return true;
}

void spin_samples_on_stop(struct spin_samples *samples, pid_t tid)
{
    struct spinner *spinner = find(samples, tid);

    if (!spinner || !spinner->is_interrupted)
        return;
    spinner->is_interrupted = false;
    spinner->samples_taken++;
    if (!spinner->samples && !(spinner->samples = calloc(KEPT_SAMPLES, sizeof *spinner->samples)))
        return;

    struct thread_sample *sample = &spinner->samples[spinner->sample_count % KEPT_SAMPLES];
    struct iovec registers = {sample->general, sizeof sample->general};
    AUTO_CLOSE int memory = open(proc_path(tid, "mem").text, O_RDONLY | O_CLOEXEC);
    if (ptrace(PTRACE_GETREGSET, tid, (unsigned long)NT_PRSTATUS, &registers) != 0)
        return;
    sample->sp = thread_blocked_call(tid).sp;
    sample->stack_size = read_at(memory, sample->stack, sizeof sample->stack, sample->sp);
    spinner->sample_count += sample->stack_size > 0;
}

const struct spinner *spin_samples_of(const struct spin_samples *samples, pid_t tid)
{
    const struct spinner *spinner = find((struct spin_samples *)samples, tid);
    return spinner && spinner->sample_count ? spinner : NULL;
}

void spin_samples_deinit(struct spin_samples *samples)
{
    for (size_t i = 0; i < MAX_SPINNERS; i++)
        forget(&samples->spinners[i]);
}
