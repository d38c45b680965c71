#include "cmd/run/hangs/lookout.h"

#include "cmd/run/hangs/process_waits.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/known_code.h"

#include <signal.h>
#include <sys/param.h>

/* In seconds. Looks grow rarer as a process ages. */
static const double FIRST_LOOK = 0.05, MAX_LOOK_INTERVAL = 2;
static const double FIRST_SAMPLE = 0.25, HASTY_INTERVAL = 0.01;
static const double MIN_SAMPLE_INTERVAL = 0.02, MAX_SAMPLE_INTERVAL = 0.1, DOOMED_INTERVAL = 0.002;
/* The pause after a round of looks, as a multiple of the processor time that it took. */
enum { REST_FACTOR = 100, MAX_CHILDREN = 256 };

/* Other runners are known by what they do. These can be too busy to be seen waiting. */
static const char *const test_runners[] = {"ctest", "meson", "cargo-nextest", NULL};

bool lasting_is_test_runner(const struct lasting *process)
{
    return text_matches_any(process->name, test_runners);
}

bool lasting_is_runner(const struct lasting *process)
{
    return lasting_is_test_runner(process) || strcmp(process->name, "timeout") == 0;
}

bool lasting_is_awaited(const struct lasting *process)
{
    return process->parent &&
           (lasting_is_runner(process->parent) || __builtin_popcount(process->awaited & 0x7) >= 2);
}

bool lasting_is_bystander(const struct lasting *process)
{
    return process->is_reader || (process->parent && !lasting_is_awaited(process) &&
                                  (process->parent->is_waiter ? process->passed_over & 1 : true) &&
                                  process_is_server(process->pid));
}

/* Has a signal been sent that ends or stops it? */
static bool status_is_dying(const struct proc_status *status)
{
    return !status->state || strchr("tTZX", status->state) ||
           status->pending & (1 << (SIGKILL - 1) | 1 << (SIGTERM - 1) | 1 << (SIGSTOP - 1));
}

static struct lasting *find_alive(const struct lookout *lookout, pid_t pid)
{
    struct lasting *process = table_get(&lookout->by_pid, (uint64_t)pid);
    return process && !process->has_ended ? process : NULL;
}

void lookout_on_birth(struct lookout *lookout, pid_t pid)
{
    double now = clock_seconds();

    if (!find_alive(lookout, pid))
        ARRAY_PUSH(&lookout->young, (struct newborn){pid, now});
    lookout->next_round = MIN(lookout->next_round, MAX(now + FIRST_LOOK, lookout->rests_until));
    lookout->next_look = MIN(lookout->next_look, lookout->next_round);
}

/* Returns when it was born, or 0. */
static double take_young(struct lookout *lookout, pid_t pid)
{
    ARRAY_FOR_EACH (young, &lookout->young)
        if (young->pid == pid) {
            double born = young->born;
            *young = lookout->young.items[--lookout->young.count];
            return born;
        }
    return 0;
}

struct lasting *lookout_find(struct lookout *lookout, pid_t pid)
{
    struct lasting *process = find_alive(lookout, pid);
    double born = process ? 0 : take_young(lookout, pid);

    if (born <= 0 || !(process = ARENA_NEW(&lookout->arena, struct lasting)))
        return process;
    *process = (struct lasting){pid,
                                .parent = lookout_find(lookout, proc_status(pid).parent),
                                .born = born,
                                .next_sample = born + FIRST_SAMPLE,
                                .last_alarm = born,
                                .was_running = true};
    proc_name(pid, process->name);
    return table_put(&lookout->by_pid, (uint64_t)pid, process) &&
                   ARRAY_PUSH(&lookout->alive, process)
               ? process
               : NULL;
}

void lookout_on_stop(struct lookout *lookout, pid_t tid)
{
    ARRAY_FOR_EACH (process, &lookout->alive)
        spin_samples_on_stop(&(*process)->samples, tid);
}

void lookout_on_death(struct lookout *lookout, pid_t pid, int status)
{
    struct lasting *process = find_alive(lookout, pid);

    take_young(lookout, pid);
    if (!process)
        return;
    process->has_ended = true;
    process->ended = clock_seconds();
    process->status = status;
    spin_samples_deinit(&process->samples);
    for (size_t i = lookout->alive.count; i--;)
        if (lookout->alive.items[i] == process)
            lookout->alive.items[i] = lookout->alive.items[--lookout->alive.count];
}

static bool reads_from_relative(const struct lookout *lookout, const struct lasting *process,
                                const struct process_waits *waits)
{
    ARRAY_FOR_EACH (other, &lookout->alive)
        if (*other != process && process->parent &&
            (*other == process->parent || (*other)->parent == process->parent) &&
            process_waits_for(waits, (*other)->pid, true))
            return true;
    return false;
}

/* A process that is killing its child goes on to wait for it, whatever it did before. */
static bool has_dying_child(const struct lookout *lookout, const pid_list *children)
{
    for (size_t i = 0; i < MIN(children->count, MAX_CHILDREN) && !lookout->is_doomed; i++) {
        const struct lasting *child = find_alive(lookout, children->items[i]);
        struct proc_status status = child ? proc_status(child->pid) : (struct proc_status){0};
        if (child && status.state != 'Z' && status_is_dying(&status))
            return true;
    }
    return false;
}

static void note_children(struct lookout *lookout, struct lasting *process,
                          const struct process_waits *waits, const pid_list *children, bool polls)
{
    bool is_idle = !waits->main_is_busy && (!waits->main_sleeps || polls);
    bool for_any = is_idle && (waits->for_any_child || polls);

    process->youngest_child = children->count ? children->items[children->count - 1] : 0;
    process->is_waiter = children->count && lasting_is_runner(process);
    for (size_t i = 0; i < MIN(children->count, MAX_CHILDREN); i++) {
        pid_t pid = children->items[i];
        struct lasting *child = find_alive(lookout, pid);
        bool is_awaited = (for_any && pid == process->youngest_child) ||
                          (is_idle && process_waits_for(waits, pid, false));
        process->is_waiter |= (is_awaited || for_any) && !(child && child->is_reader) &&
                              (child || proc_status(pid).state != 'Z');
        if (child) {
            child->awaited = child->awaited << 1 | is_awaited;
            child->passed_over = child->passed_over << 1 | (for_any && !is_awaited);
        }
    }
    /* One look can fall between two children, or just after the last was killed. */
    process->waited = process->waited << 1 | process->is_waiter;
    process->is_waiter |= __builtin_popcount(process->waited & 0xe) >= 2;
}

static void look_at(struct lookout *lookout, struct lasting *process, double now)
{
    struct proc_status status = proc_status(process->pid);
    CLEANUP(process_waits_deinit) struct process_waits waits = {0};
    pid_list children = {0};

    process->has_due_child = false;
    process->next_look = now + MIN(MAX(FIRST_LOOK, (now - process->born) / 8), MAX_LOOK_INTERVAL);
    /* The end of one that was let go is not announced. */
    if (!status.state)
        return lookout_on_death(lookout, process->pid, 0);
    if (status_is_dying(&status) && !lookout->is_doomed)
        return;
    process_waits_read(&waits, process->pid, &status);
    proc_name(process->pid, process->name);
    proc_children(process->pid, &children);
    if (!has_dying_child(lookout, &children)) {
        /* One that only naps and wakes, with a child, is asking whether that has ended. */
        uint64_t transfers = waits.main_sleeps ? thread_transfer_count(process->pid) : 0;
        bool polls = waits.main_sleeps && status.switches != process->switches &&
                     transfers == process->transfers;
        note_children(lookout, process, &waits, &children, polls);
        process->is_reader = !children.count && reads_from_relative(lookout, process, &waits);
        process->was_running = status.state == 'R' || status.threads > 1;
        process->is_timed = waits.is_timed;
        process->switches = status.switches;
        process->transfers = transfers;
    }
    free(children.items);
}

static void sample(struct lookout *lookout, struct lasting *process, double now)
{
    bool has_run = spin_samples_look(&process->samples, process->pid, lookout->is_doomed);
    double interval = MAX(MIN_SAMPLE_INTERVAL, (now - process->born) / (2 * KEPT_SAMPLES));

    process->next_sample =
        now + (has_run ? MIN(interval, MAX_SAMPLE_INTERVAL) : MAX_SAMPLE_INTERVAL);
}

static void look_round(struct lookout *lookout, bool all)
{
    double now = clock_seconds(), started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double next = now + MAX_LOOK_INTERVAL;

    for (size_t i = lookout->young.count; i--;)
        if (i < lookout->young.count && (all || now >= lookout->young.items[i].born + FIRST_LOOK))
            lookout_find(lookout, lookout->young.items[i].pid);
    /* It takes a look at the parent to learn whether a process is awaited. */
    ARRAY_FOR_EACH (each, &lookout->alive)
        if ((*each)->parent && (*each)->next_look <= now)
            (*each)->parent->has_due_child = true;
    for (size_t i = lookout->alive.count; i--;) {
        struct lasting *process = lookout->alive.items[i];
        if (all || ((process->next_look <= now || process->has_due_child) && !lookout->is_doomed))
            look_at(lookout, process, now);
        if (!all && !process->is_waiter && (process->next_sample <= now || lookout->is_doomed))
            sample(lookout, process, now);
        next = MIN(next, process->is_waiter ? process->next_look
                                            : MIN(process->next_look, process->next_sample));
    }
    if (lookout->young.count)
        next = MIN(next, now + FIRST_LOOK);
    lookout->rests_until = now + REST_FACTOR * (seconds_on(CLOCK_THREAD_CPUTIME_ID) - started);
    lookout->next_round = MAX(next, lookout->rests_until);
}

void lookout_look(struct lookout *lookout, bool all)
{
    double now = clock_seconds();
    bool is_round = all || lookout->is_doomed || now >= lookout->next_round;

    if (is_round)
        look_round(lookout, all);
    lookout->next_look = lookout->is_doomed ? now + DOOMED_INTERVAL : lookout->next_round;
    ARRAY_FOR_EACH (process, &lookout->alive)
        if (spin_samples_are_few(&(*process)->samples)) {
            if (!is_round)
                sample(lookout, *process, now);
            lookout->next_look = MIN(lookout->next_look, now + HASTY_INTERVAL);
        }
}

void lookout_deinit(struct lookout *lookout)
{
    ARRAY_FOR_EACH (process, &lookout->alive)
        spin_samples_deinit(&(*process)->samples);
    free(lookout->alive.items);
    free(lookout->young.items);
    table_deinit(&lookout->by_pid);
    arena_deinit(&lookout->arena);
}
