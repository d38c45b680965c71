#include "cmd/run/tracer.h"

#include "cmd/common/messages.h"
#include "cmd/run/detach_policy.h"
#include "cmd/run/hangs/time_up.h"
#include "cmd/run/launch.h"
#include "cmd/run/thread_events.h"
#include "cmd/run/workers.h"
#include "lib/base/clock.h"

#include <math.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { EXIT_BY_SIGNAL = 128, EVENTS_IN_A_ROW = 256 };

/* What is still there when the command ends may be about to exit, or to crash. */
static const double GRACE_SECONDS = 0.5;
/* For samples of the threads that spin, once the time is up. */
static const double SAMPLING_SECONDS = 0.15;
/* Whoever interrupts us is likely to send SIGKILL some ten seconds later. */
static const double HURRIED_SECONDS = 5, INTERRUPTION_LASTS = 10;

static const int taken_signals[] = {SIGCHLD, SIGALRM, SIGHUP,  SIGINT,
                                    SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

struct tracer {
    struct tracees tracees;
    pid_t command; /* 0 once it has ended */
    int status;
    int signals;        /* a signalfd */
    double wakes_at;    /* for work that no event announces */
    double gives_up_at; /* on the reports that are still being made */
};

static void hurry(struct tracer *tracer)
{
    double now = clock_seconds();

    /* A second signal ends the wait, but not the same one that came to our process group too. */
    if (isinf(tracer->gives_up_at))
        tracer->gives_up_at = now + HURRIED_SECONDS;
    else if (now > tracer->gives_up_at - HURRIED_SECONDS + 1)
        tracer->gives_up_at = now;
    workers_hurry(tracer->tracees.workers);
}

static void take_signals(struct tracer *tracer)
{
    struct signalfd_siginfo infos[LENGTH(taken_signals)];
    ssize_t size = read(tracer->signals, infos, sizeof infos);

    for (ssize_t i = 0; i < size / (ssize_t)sizeof *infos; i++) {
        int number = (int)infos[i].ssi_signo;
        if (number == SIGCHLD)
            continue;
        /* A test that the runner kills because it was interrupted is no hang. */
        if (number != SIGUSR1 && number != SIGUSR2)
            tracer->tracees.kills.muted_until = clock_seconds() + INTERRUPTION_LASTS;
        if (!tracer->command)
            hurry(tracer);
        /* What comes from the terminal has gone to the whole process group already, but for a
         * hang-up, which goes to the session's leader alone. */
        else if (infos[i].ssi_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid()))
            kill(tracer->command, number);
    }
}

/* Returns whether it has handled all that there were. */
static bool handle_events(struct tracer *tracer)
{
    for (int i = 0; i < EVENTS_IN_A_ROW; i++) {
        struct thread_stop stop = {0};
        if (!captures_take_released(&tracer->tracees.captures, &stop) &&
            (stop.tid = waitpid(-1, &stop.status, __WALL | WNOHANG)) <= 0)
            return true;
        thread_events_handle(&tracer->tracees, stop);
        if (stop.tid == tracer->command && !WIFSTOPPED(stop.status)) {
            tracer->command = 0;
            tracer->status = stop.status;
        }
    }
    return false;
}

/* Waits until there is something to do, and does it. False if the deadline has passed. */
static bool serve(struct tracer *tracer, double deadline)
{
    struct tracees *tracees = &tracer->tracees;
    struct pollfd polled[1 + MAX_WORKERS] = {{tracer->signals, POLLIN}};
    double now = clock_seconds(), pause = MAX(MIN(MIN(deadline, tracer->wakes_at) - now, 60), 0);

    if (now >= deadline)
        return false;
    poll(polled, 1 + workers_to_poll(tracees->workers, polled + 1),
         pause > 0 ? (int)(1000 * pause) + 1 : 0);
    take_signals(tracer);
    kills_note_time(&tracees->kills, now);
    bool is_done = handle_events(tracer);
    workers_serve(tracees->workers);
    tracer->wakes_at = captures_advance(tracees);
    if (tracer->command && clock_seconds() >= tracees->observer.next_look)
        observer_look(&tracees->observer, false);
    if (tracer->command)
        tracer->wakes_at = MIN(tracer->wakes_at, tracees->observer.next_look);
    if (!is_done)
        tracer->wakes_at = 0;
    return true;
}

static bool has_holds(const struct tracer *tracer)
{
    return tracer->tracees.captures.holds.count || tracer->tracees.captures.released.count;
}

/* This counts every tracee, but no worker, and no child that was inherited from a shell. */
static bool has_tracees(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, (int)(WEXITED | WNOHANG | WNOWAIT | __WCLONE)) == 0;
}

static void report_and_kill_hung(struct tracer *tracer)
{
    double deadline = clock_seconds() + SAMPLING_SECONDS;

    tracer->tracees.observer.is_time_up = true;
    tracer->tracees.observer.next_look = tracer->wakes_at = 0;
    while (serve(tracer, deadline))
        ;
    tracer->tracees.kills.muted_until = INFINITY;
    time_up_capture(&tracer->tracees);
    tracer->tracees.observer.next_look = INFINITY;
    tracer->wakes_at = 0;
    while (captures_has_hang(&tracer->tracees.captures))
        serve(tracer, INFINITY);
    time_up_kill(&tracer->tracees, tracer->command);
}

static void note_outliving(struct tracees *tracees)
{
    pid_list processes = tracees_list_processes(tracees);
    char program[PATH_MAX];

    ARRAY_FOR_EACH (pid, &processes) {
        if (tracee_for(tracees, *pid)->state != TRACEE_PROCESS)
            continue;
        tracees->hooks->unwatched(tracees->hooks->context, program_of(*pid, program),
                                  UNWATCHED_AFTER_THE_END,
                                  "it was still running when the command had ended");
        detach_policy_on_outliving(tracees, *pid);
    }
    free(processes.items);
}

static void follow(struct tracer *tracer, double timeout, struct tracer_result *result)
{
    struct tracees *tracees = &tracer->tracees;
    double deadline = timeout > 0 ? clock_seconds() + timeout : INFINITY;

    while (tracer->command && serve(tracer, deadline))
        ;
    if ((result->timed_out = tracer->command))
        report_and_kill_hung(tracer);
    else
        result->exit_status = WIFEXITED(tracer->status) ? WEXITSTATUS(tracer->status)
                                                        : EXIT_BY_SIGNAL + WTERMSIG(tracer->status);
    tracer->command = 0;
    if (!result->timed_out && clock_seconds() < tracees->kills.muted_until)
        hurry(tracer);
    deadline = clock_seconds() + GRACE_SECONDS;
    while (has_tracees() && serve(tracer, MIN(deadline, tracer->gives_up_at)))
        ;
    while ((has_holds(tracer) || tracees->workers->count) && serve(tracer, tracer->gives_up_at))
        ;
    if (!result->timed_out)
        note_outliving(tracees);
    kills_judge(tracees, result->exit_status);
}

struct tracer_result tracer_run(char *const *command, double timeout,
                                const struct tracer_hooks *hooks, struct workers *workers)
{
    struct tracer tracer = {{hooks, .workers = workers}, .gives_up_at = INFINITY};
    struct tracer_result result = {.exit_status = EXIT_FAILURE};
    sigset_t taken, old_mask;

    sigemptyset(&taken);
    for (size_t i = 0; i < LENGTH(taken_signals); i++)
        sigaddset(&taken, taken_signals[i]);
    if ((tracer.signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        complain("cannot wait for signals: %m");
    else if ((tracer.command = launch(command)) > 0) {
        signal(SIGCHLD, SIG_DFL);
        sigprocmask(SIG_BLOCK, &taken, &old_mask);
        follow(&tracer, timeout, &result);
        result.started = tracer.tracees.has_started;
        detach_policy_collect(&tracer.tracees);
        captures_abandon(&tracer.tracees);
        workers_finish(workers);
        take_signals(&tracer);
        sigprocmask(SIG_SETMASK, &old_mask, NULL);
    }
    cleanup_close(&tracer.signals);
    tracees_deinit(&tracer.tracees);
    return result;
}
