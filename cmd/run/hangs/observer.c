#include "cmd/run/hangs/observer.h"

#include "cmd/run/hangs/process_files.h"
#include "cmd/run/hangs/process_waits.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/known_code.h"

#include <signal.h>
#include <sys/param.h>

/* In seconds. Looks grow rarer as a process ages. */
static const double FIRST_LOOK = 0.05, MAX_LOOK_INTERVAL = 2;
static const double FIRST_SAMPLE = 0.25, FIRST_SAMPLES_INTERVAL = 0.01;
static const double MIN_SAMPLE_INTERVAL = 0.02, MAX_SAMPLE_INTERVAL = 0.1, TIME_UP_INTERVAL = 0.002;
/* The pause after a round of looks, as a multiple of the processor time that it took. */
enum { REST_FACTOR = 100, MAX_CHILDREN = 256 };

/* Other runners are known by their waiting. These can be too busy to be seen at it. */
static const char *const test_runners[] = {"ctest", "meson", "cargo-nextest", NULL};

bool observed_is_test_runner(const struct observed_process *process)
{
    return text_matches_any(process->name, test_runners);
}

bool observed_is_runner(const struct observed_process *process)
{
    return observed_is_test_runner(process) || strcmp(process->name, "timeout") == 0;
}

bool observed_is_awaited(const struct observed_process *process)
{
    return process->parent &&
           (observed_is_runner(process->parent) || __builtin_popcount(process->awaited & 0x7) >= 2);
}

bool observed_is_polling_script(const struct observed_process *process)
{
    return process->sleep_count >= 2 && !observed_is_runner(process);
}

bool observed_may_be_stuck(const struct observed_process *process)
{
    return observed_is_polling_script(process) ||
           !(process->is_waiter ||
             (process->parent && observed_is_polling_script(process->parent)));
}

bool observed_is_bystander(const struct observed_process *process)
{
    return process->is_reader || observed_is_polling_script(process) ||
           (process->parent && !observed_is_awaited(process) &&
            (process->parent->is_waiter ? process->had_younger_awaited & 1 : true) &&
            process_is_server(process->pid));
}

/* Has a signal been sent that ends or stops it? */
static bool status_is_dying(const struct proc_status *status)
{
    return !status->state || strchr("tTZX", status->state) ||
           status->pending & (signal_bit(SIGKILL) | signal_bit(SIGTERM) | signal_bit(SIGSTOP));
}

static struct observed_process *find_alive(const struct observer *observer, pid_t pid)
{
    struct observed_process *process = table_get(&observer->by_pid, (uint64_t)pid);
    return process && !process->has_ended ? process : NULL;
}

void observer_on_birth(struct observer *observer, pid_t pid)
{
    double now = clock_seconds();

    if (!find_alive(observer, pid))
        ARRAY_PUSH(&observer->young, (struct young_process){pid, now});
    observer->next_round = MIN(observer->next_round, MAX(now + FIRST_LOOK, observer->rests_until));
    observer->next_look = MIN(observer->next_look, observer->next_round);
}

/* Returns when it was born, or 0. */
static double take_young(struct observer *observer, pid_t pid)
{
    ARRAY_FOR_EACH (young, &observer->young)
        if (young->pid == pid) {
            double born = young->born;
            *young = observer->young.items[--observer->young.count];
            return born;
        }
    return 0;
}

struct observed_process *observer_find(struct observer *observer, pid_t pid)
{
    struct observed_process *process = find_alive(observer, pid);
    double born = process ? 0 : take_young(observer, pid);

    if (born <= 0 || !(process = ARENA_NEW(&observer->arena, struct observed_process)))
        return process;
    *process = (struct observed_process){pid,
                                         .parent = observer_find(observer, proc_status(pid).parent),
                                         .born = born,
                                         .next_sample = born + FIRST_SAMPLE,
                                         .last_alarm = born,
                                         .was_running = true};
    proc_name(pid, process->name);
    return table_put(&observer->by_pid, (uint64_t)pid, process) &&
                   ARRAY_PUSH(&observer->alive, process)
               ? process
               : NULL;
}

void observer_on_stop(struct observer *observer, pid_t tid)
{
    ARRAY_FOR_EACH (process, &observer->alive)
        spin_samples_on_stop(&(*process)->samples, tid);
}

void observer_on_death(struct observer *observer, pid_t pid, int status)
{
    struct observed_process *process = find_alive(observer, pid);

    take_young(observer, pid);
    if (!process)
        return;
    process->has_ended = true;
    process->ended = clock_seconds();
    process->status = status;
    spin_samples_deinit(&process->samples);
    for (size_t i = observer->alive.count; i--;)
        if (observer->alive.items[i] == process)
            observer->alive.items[i] = observer->alive.items[--observer->alive.count];
}

static bool reads_from_parent_or_sibling(const struct observer *observer,
                                         const struct observed_process *process,
                                         const struct process_waits *waits)
{
    ARRAY_FOR_EACH (other, &observer->alive)
        if (*other != process && process->parent &&
            (*other == process->parent || (*other)->parent == process->parent) &&
            process_waits_for(waits, (*other)->pid, true))
            return true;
    return false;
}

/* A process that is killing its child goes on to wait for it, whatever it did before. */
static bool has_dying_child(const struct observer *observer, const pid_list *children)
{
    for (size_t i = 0; i < MIN(children->count, MAX_CHILDREN) && !observer->is_time_up; i++) {
        const struct observed_process *child = find_alive(observer, children->items[i]);
        struct proc_status status = child ? proc_status(child->pid) : (struct proc_status){0};
        if (child && status.state != 'Z' && status_is_dying(&status))
            return true;
    }
    return false;
}

/* A child has lasted if the last look saw it too. */
static void count_sleeps(struct observed_process *process, const pid_list *children)
{
    char name[PROC_NAME_SIZE];

    if (children->count != 1) {
        process->sleep_count = children->count ? 0 : process->sleep_count;
        return;
    }
    bool has_lasted = children->items[0] == process->youngest_child;
    proc_name(children->items[0], name);
    if (strcmp(name, "sleep") == 0)
        process->sleep_count += !has_lasted;
    else if (has_lasted)
        process->sleep_count = 0;
}

static void note_children(struct observer *observer, struct observed_process *process,
                          const struct process_waits *waits, const pid_list *children, bool polls)
{
    bool is_idle = !waits->main_is_busy && (!waits->main_sleeps || polls);
    bool for_any = is_idle && (waits->for_any_child || polls);

    count_sleeps(process, children);
    process->youngest_child = children->count ? children->items[children->count - 1] : 0;
    process->is_waiter = children->count && observed_is_runner(process);
    for (size_t i = 0; i < MIN(children->count, MAX_CHILDREN); i++) {
        pid_t pid = children->items[i];
        struct observed_process *child = find_alive(observer, pid);
        bool is_awaited = (for_any && pid == process->youngest_child) ||
                          (is_idle && process_waits_for(waits, pid, false));
        process->is_waiter |= (is_awaited || for_any) && !(child && child->is_reader) &&
                              (child || proc_status(pid).state != 'Z');
        if (child) {
            child->awaited = child->awaited << 1 | is_awaited;
            child->had_younger_awaited = child->had_younger_awaited << 1 | (for_any && !is_awaited);
        }
    }
    /* One look can fall between two children, or just after the last was killed. */
    process->waited = process->waited << 1 | process->is_waiter;
    process->is_waiter |= __builtin_popcount(process->waited & 0xe) >= 2;
}

static void look_at(struct observer *observer, struct observed_process *process, double now)
{
    struct proc_status status = proc_status(process->pid);
    CLEANUP(process_waits_deinit) struct process_waits waits = {0};
    pid_list children = {0};

    process->has_due_child = false;
    process->next_look = now + MIN(MAX(FIRST_LOOK, (now - process->born) / 8), MAX_LOOK_INTERVAL);
    /* No event tells of the end of a process that is no longer traced. */
    if (!status.state)
        return observer_on_death(observer, process->pid, 0);
    if (status_is_dying(&status) && !observer->is_time_up)
        return;
    process_waits_read(&waits, process->pid, &status);
    proc_name(process->pid, process->name);
    proc_children(process->pid, &children);
    if (!has_dying_child(observer, &children)) {
        /* A parent that only sleeps and wakes is polling for the end of its child. */
        uint64_t transfers = waits.main_sleeps ? thread_transfer_count(process->pid) : 0;
        bool polls = waits.main_sleeps && status.switches != process->switches &&
                     transfers == process->transfers;
        note_children(observer, process, &waits, &children, polls);
        process->has_read =
            process->has_read << 1 |
            (!children.count && reads_from_parent_or_sibling(observer, process, &waits));
        /* One look can fall just after the writer was killed. */
        process->is_reader = process->has_read & 0x3;
        process->was_running = status.state == 'R' || status.threads > 1;
        process->is_timed = waits.is_timed;
        process->switches = status.switches;
        process->transfers = transfers;
    }
    free(children.items);
}

static void sample(struct observer *observer, struct observed_process *process, double now)
{
    bool has_run = spin_samples_look(&process->samples, process->pid, observer->is_time_up);
    double interval = MAX(MIN_SAMPLE_INTERVAL, (now - process->born) / (2 * KEPT_SAMPLES));

    process->next_sample =
        now + (has_run ? MIN(interval, MAX_SAMPLE_INTERVAL) : MAX_SAMPLE_INTERVAL);
}

static void look_round(struct observer *observer, bool all)
{
    double now = clock_seconds(), started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double next = now + MAX_LOOK_INTERVAL;

    for (size_t i = observer->young.count; i--;)
        if (i < observer->young.count && (all || now >= observer->young.items[i].born + FIRST_LOOK))
            observer_find(observer, observer->young.items[i].pid);
    /* It takes a look at the parent to learn whether a process is awaited. */
    ARRAY_FOR_EACH (each, &observer->alive)
        if ((*each)->parent && (*each)->next_look <= now)
            (*each)->parent->has_due_child = true;
    for (size_t i = observer->alive.count; i--;) {
        struct observed_process *process = observer->alive.items[i];
        if (all || ((process->next_look <= now || process->has_due_child) && !observer->is_time_up))
            look_at(observer, process, now);
        if (!all && !process->is_waiter && (process->next_sample <= now || observer->is_time_up))
            sample(observer, process, now);
        next = MIN(next, process->is_waiter ? process->next_look
                                            : MIN(process->next_look, process->next_sample));
    }
    if (observer->young.count)
        next = MIN(next, now + FIRST_LOOK);
    observer->rests_until = now + REST_FACTOR * (seconds_on(CLOCK_THREAD_CPUTIME_ID) - started);
    observer->next_round = MAX(next, observer->rests_until);
}

void observer_look(struct observer *observer, bool all)
{
    double now = clock_seconds();
    bool is_round = all || observer->is_time_up || now >= observer->next_round;

    if (is_round)
        look_round(observer, all);
    observer->next_look = observer->is_time_up ? now + TIME_UP_INTERVAL : observer->next_round;
    ARRAY_FOR_EACH (process, &observer->alive)
        if (spin_samples_are_few(&(*process)->samples)) {
            if (!is_round)
                sample(observer, *process, now);
            observer->next_look = MIN(observer->next_look, now + FIRST_SAMPLES_INTERVAL);
        }
}

void observer_deinit(struct observer *observer)
{
    ARRAY_FOR_EACH (process, &observer->alive)
        spin_samples_deinit(&(*process)->samples);
    free(observer->alive.items);
    free(observer->young.items);
    table_deinit(&observer->by_pid);
    arena_deinit(&observer->arena);
}
