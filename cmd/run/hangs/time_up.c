#include "cmd/run/hangs/time_up.h"

#include "cmd/run/hangs/hang_report.h"
#include "cmd/run/sanitizer_output.h"
#include "lib/base/clock.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

static bool is_candidate(const struct observed_process *process)
{
    struct proc_status status = proc_status(process->pid);

    return observed_may_be_stuck(process) && status.tracer == getpid() &&
           (status.state != 'Z' || status.threads > 1);
}

void time_up_capture(struct tracees *tracees)
{
    double now = clock_seconds(), oldest = 0;

    observer_look(&tracees->observer, true);
    ARRAY_FOR_EACH (process, &tracees->observer.alive)
        if (is_candidate(*process) && !observed_is_bystander(*process))
            oldest = MAX(oldest, now - (*process)->born);
    ARRAY_FOR_EACH (each, &tracees->observer.alive) {
        struct observed_process *process = *each;
        if (!is_candidate(process) || now - process->born < oldest / MAX_AGE_RATIO ||
            sanitizer_output_occupies(process->pid))
            continue;
        json_object *facts = hang_facts("It was still running when the time was up.", process);
        json_set_number(facts, "judgement", JUDGED_HANG);
        capture_process(tracees, (struct capture){CAPTURE_HANG, process->pid, 0, facts,
                                                  .samples = &process->samples});
    }
}

/* This reaches detached processes too, as far as they are still beneath the command. */
static void kill_tree(pid_t pid)
{
    pid_list children = {0};

    kill(pid, SIGSTOP);
    proc_children(pid, &children);
    ARRAY_FOR_EACH (child, &children)
        kill_tree(*child);
    kill(pid, SIGKILL);
    free(children.items);
}

void time_up_kill(struct tracees *tracees, pid_t root)
{
    pid_list processes = tracees_list_processes(tracees);

    if (root)
        kill_tree(root);
    ARRAY_FOR_EACH (pid, &processes)
        kill_tree(*pid);
    free(processes.items);
}
