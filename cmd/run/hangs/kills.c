#include "cmd/run/hangs/kills.h"

#include "cmd/run/hangs/hang_report.h"
#include "cmd/run/hangs/process_files.h"
#include "cmd/run/hangs/process_waits.h"
#include "cmd/run/hangs/pytest_alarm.h"
#include "cmd/run/sanitizer_output.h"
#include "cmd/run/tracees.h"
#include "cmd/run/workers.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "report/json_value.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* In seconds. An alarm that comes sooner or more often is a periodic timer, and no time-out. */
static const double MIN_TIME_OUT = 0.15, MIN_ALARM_INTERVAL = 0.45;
enum { COUNT_INTERVAL = 2 };

/* How many processes the kernel has killed for lack of memory, in any cgroup. */
static uint64_t count_out_of_memory(void)
{
    AUTO_FILE FILE *file = fopen("/proc/vmstat", "re");
    char line[128];

    while (file && fgets(line, sizeof line, file))
        if (text_starts_with(line, "oom_kill "))
            return strtoull(line + 9, NULL, 10);
    return 0;
}

void kills_note_time(struct kills *kills, double now)
{
    if (now < kills->next_count)
        return;
    uint64_t count = count_out_of_memory();
    kills->earlier_count = kills->next_count > 0 ? kills->later_count : count;
    kills->later_count = count;
    kills->next_count = now + COUNT_INTERVAL;
}

static void note_killed(struct tracees *tracees, pid_t tid, const char *cause)
{
    AUTO_FREE char *test = results_test_of(tracees->workers->results, proc_status(tid).tgid, tid);
    char program[PATH_MAX], reason[MAX_TEST_NAME + 256];

    snprintf(reason, sizeof reason, "%s%s%s", cause, test ? ", during the test " : "", test ?: "");
    tracees->hooks->unwatched(tracees->hooks->context, program_of(tid, program), UNWATCHED_KILLED,
                              reason);
}

static void capture(struct tracees *tracees, pid_t tid, struct kill kill, int number)
{
    char summary[256];

    kill.time = clock_seconds();
    double age = kill.time - kill.victim->born;
    if (age < MIN_TIME_OUT || captures_is_held(&tracees->captures, tid) ||
        sanitizer_output_occupies(kill.victim->pid))
        return;
    if (kill.runner)
        snprintf(summary, sizeof summary,
                 "It was sent SIG%s after %.1f s, while %s was waiting for it.",
                 sigabbrev_np(number), age, kill.runner->name);
    else
        snprintf(summary, sizeof summary, "Its own %s when the process was %.1f s old.",
                 number ? "alarm went off" : "watchdog ended it", age);
    kill.facts = hang_facts(summary, kill.victim);
    if (kill.is_helper)
        json_set_flag(kill.facts, "bystander", true);
    json_set_flag(kill.facts, "watchdog", kill.kind == KILL_BY_WATCHDOG && number == SIGALRM);
    if (ARRAY_PUSH(&tracees->kills.list, kill))
        json_object_get(kill.facts);
    capture_process(tracees, (struct capture){CAPTURE_KILL, kill.victim->pid, tid, kill.facts,
                                              .samples = &kill.victim->samples});
}

static void on_kill_by_ancestor(struct tracees *tracees, pid_t tid, struct kill kill, int number)
{
    const struct observed_process *victim = kill.victim;
    long call = thread_blocked_call(victim->pid).number;

    if (!observed_may_be_stuck(victim) ||
        ((call == SYS_wait4 || call == SYS_waitid) && !observed_is_polling_script(victim)))
        return;
    /* A test that stops its server may have been waiting for the server's output. */
    if (observed_is_runner(kill.runner) || !process_is_server(victim->pid))
        capture(tracees, tid, kill, number);
}

static void on_alarm(struct tracees *tracees, pid_t tid, struct observed_process *victim,
                     const struct proc_status *status)
{
    bool is_handled = status->handled & signal_bit(SIGALRM);
    bool is_interpreter = tracee_for(tracees, victim->pid)->traits.is_interpreter;
    double now = clock_seconds(), quiet = now - victim->last_alarm;

    victim->last_alarm = now;
    victim->alarm_count++;
    /* A process that handles the alarm goes on, and a capture can make its other threads' system
     * calls fail. So it must have just one thread, or be an interpreter, which retries them. */
    if (!is_handled ||
        (quiet >= MIN_ALARM_INTERVAL &&
         (is_interpreter ? pytest_timeout_handles_alarm(victim->pid)
                         : victim->alarm_count == 1 && status->threads == 1 && !victim->is_waiter)))
        capture(
            tracees, tid,
            (struct kill){is_handled && is_interpreter ? KILL_BY_WATCHDOG : KILL_BY_ALARM, victim},
            SIGALRM);
}

static void on_signal_from(struct tracees *tracees, pid_t tid, struct observed_process *victim,
                           pid_t sender, int number)
{
    for (const struct observed_process *child = victim; child->parent; child = child->parent) {
        /* A shell keeps a time-out with a second child, which sleeps and then kills the first. */
        bool is_by_sibling = sender == child->parent->youngest_child && sender != child->pid &&
                             (child->had_younger_awaited & 0x3) == 0x3;
        if (is_by_sibling || (sender == child->parent->pid && observed_is_awaited(child)))
            return on_kill_by_ancestor(
                tracees, tid, (struct kill){KILL_BY_RUNNER, victim, child->parent, child}, number);
    }
}

void kills_on_signal(struct tracees *tracees, pid_t tid, int number)
{
    siginfo_t info;
    char reason[64];

    if ((number != SIGTERM && number != SIGALRM && number != SIGINT && number != SIGHUP) ||
        clock_seconds() < tracees->kills.muted_until ||
        ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0)
        return;
    struct proc_status status = proc_status(tid);
    struct observed_process *victim = observer_find(&tracees->observer, status.tgid);
    bool is_sent = info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_QUEUE;
    bool is_fatal = !(status.handled & signal_bit(number));
    if (!victim || victim->is_signalled)
        return;
    if (!is_sent && number == SIGALRM)
        on_alarm(tracees, tid, victim, &status);
    if (!is_sent || (!is_fatal && number != SIGTERM))
        return;

    victim->is_signalled = true;
    snprintf(reason, sizeof reason, "it was killed by a SIG%s from outside the command",
             sigabbrev_np(number));
    /* Within another namespace, a sender's id is not the one that we know. */
    if (status.own_tgid != status.tgid)
        return;
    if (table_get(&tracees->by_tid, (uint64_t)info.si_pid))
        on_signal_from(tracees, tid, victim, info.si_pid, number);
    else if (is_fatal && info.si_pid != getpid())
        note_killed(tracees, tid, reason);
}

static void add_unexplained(struct tracees *tracees, pid_t tid,
                            const struct observed_process *victim)
{
    struct kill kill = {KILL_UNEXPLAINED, victim, .facts = json_object_new_object()};
    char program[PATH_MAX];

    json_set_text(kill.facts, "program", program_of(tid, program));
    if (!ARRAY_PUSH(&tracees->kills.list, kill))
        json_object_put(kill.facts);
}

/* ctest stops each process, kills its children, and only then kills the process itself. */
static bool is_stopped_by_signal(pid_t pid, const struct proc_status *status)
{
    siginfo_t info;

    /* The request fails once the stop has taken effect. */
    return status->pending & signal_bit(SIGSTOP) ||
           (ptrace(PTRACE_GETSIGINFO, pid, NULL, &info) == 0 ? info.si_signo == SIGSTOP
                                                             : status->state == 't');
}

/* A SIGKILL does not say who sent it. But the victim has not ended yet, so nothing has woken its
 * ancestors: one that has slept since the last look did not. */
static void on_sigkill(struct tracees *tracees, pid_t tid, const struct observed_process *victim)
{
    const struct observed_process *top = victim;

    while (top->parent)
        top = top->parent;
    /* Nobody can be ruled out for a daemon, whose ancestors are not known. */
    bool is_possibly_ours = !top->has_ended && proc_status(top->pid).parent != getpid();
    bool is_helper = false;
    if (count_out_of_memory() > tracees->kills.earlier_count)
        return note_killed(
            tracees, tid,
            "it was killed by SIGKILL, just as the kernel was killing for lack of memory");
    long call = thread_blocked_call(tid).number;
    if (call == SYS_kill || call == SYS_tgkill || call == SYS_tkill)
        return victim->is_waiter ? (void)0
                                 : note_killed(tracees, tid, "it killed itself with SIGKILL");
    for (const struct observed_process *child = victim; child->parent; child = child->parent) {
        const struct observed_process *parent = child->parent;
        struct proc_status status = proc_status(parent->pid);
        /* A shell waits for all of a pipeline, though only its last command is `awaited`. */
        is_helper |=
            !observed_is_runner(parent) && !((child->awaited | child->had_younger_awaited) & 0x7);
        if (!parent->was_running && status.state != 'R' && status.switches == parent->switches)
            continue;
        is_possibly_ours = true;
        if (!observed_is_runner(parent) &&
            (parent->has_ended || parent->is_signalled || status.pending & signal_bit(SIGKILL) ||
             is_stopped_by_signal(parent->pid, &status)))
            continue;
        if (!observed_is_awaited(child))
            break;
        if (parent->is_timed || observed_is_runner(parent)) {
            on_kill_by_ancestor(tracees, tid,
                                (struct kill){KILL_BY_RUNNER, victim, parent, child,
                                              is_helper && observed_is_test_runner(parent)},
                                SIGKILL);
            if (child == victim)
                return;
            break;
        }
    }
    if (is_possibly_ours)
        add_unexplained(tracees, tid, victim);
    else
        note_killed(
            tracees, tid,
            "it was killed by a SIGKILL that did not come from its parent, as happens for lack "
            "of memory");
}

void kills_on_thread_exit(struct tracees *tracees, pid_t tid)
{
    unsigned long ending = 0;

    if (clock_seconds() < tracees->kills.muted_until ||
        ptrace(PTRACE_GETEVENTMSG, tid, NULL, &ending) != 0)
        return;
    const struct tracee *tracee = tracee_for(tracees, tid);
    bool is_killed = WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL;
    if (tracee->state == TRACEE_REPORTED ||
        !(is_killed || (WIFEXITED(ending) && WEXITSTATUS(ending) && tracee->traits.is_interpreter)))
        return;
    struct proc_status status = proc_status(tid);
    struct observed_process *victim = observer_find(&tracees->observer, status.tgid);
    if (!victim || victim->is_signalled)
        return;
    victim->is_signalled = is_killed;
    if (is_killed) {
        on_sigkill(tracees, tid, victim);
    } else if (status.threads > 1 && !victim->has_exited &&
               thread_blocked_call(victim->pid).number != SYS_exit_group) {
        capture(tracees, tid, (struct kill){KILL_BY_WATCHDOG, victim}, 0);
    }
    victim->has_exited = true;
}

void kills_deinit(struct kills *kills)
{
    ARRAY_FOR_EACH (kill, &kills->list)
        json_object_put(kill->facts);
    free(kills->list.items);
}
