#include "cmd/run/hangs/hang_report.h"

#include "cmd/run/hangs/loop_frame.h"
#include "cmd/run/hangs/process_waits.h"
#include "lib/base/known_code.h"
#include "report/signature.h"
#include "report/stacks.h"

#include <string.h>
#include <sys/syscall.h>

json_object *hang_facts(const char *summary, const struct observed_process *process)
{
    json_object *facts = json_object_new_object();

    json_set_text(facts, "summary", summary);
    json_set_flag(facts, "bystander", observed_is_bystander(process));
    json_set_flag(facts, "reader", process->is_reader);
    while (process->parent && !observed_is_test_runner(process->parent))
        process = process->parent;
    json_set_number(facts, "job", process->parent ? process->pid : 0);
    return facts;
}

/* On a busy machine, a thread that was only waiting for a processor gets a sample or two. */
static bool was_seen_to_spin(const struct capture *capture, pid_t tid)
{
    enum { MIN_SAMPLES = 4 };
    const struct spinner *spinner =
        capture->samples ? spin_samples_of(capture->samples, tid) : NULL;

    return spinner && spinner->sample_count >= MIN_SAMPLES;
}

thread_activities hang_read_activities(const struct capture *capture,
                                       const struct stopped_threads *stopped)
{
    thread_activities activities = {0};
    struct proc_status status = proc_status(stopped->pid);

    ARRAY_FOR_EACH (tid, &stopped->threads) {
        struct blocked_call call = thread_blocked_call(*tid);
        /* glibc joins a thread by waiting on a futex for as long as that holds the thread's id. */
        ARRAY_PUSH(&activities,
                   (struct thread_activity){
                       status.own_tgid == status.tgid ? *tid : proc_status(*tid).own_tid, *tid,
                       call.number < 0 || call.number == SYS_sched_yield ||
                           was_seen_to_spin(capture, *tid),
                       call.number == SYS_futex ? (int32_t)call.arguments[2] : 0});
    }
    ARRAY_FOR_EACH (activity, &activities) {
        bool is_thread = false;
        /* The values of other futexes are small, and so are ids in a new namespace. */
        for (size_t i = 0; activity->joined > 2 && i < activities.count; i++)
            is_thread |= activities.items[i].tid == activity->joined;
        if (!is_thread)
            activity->joined = 0;
    }
    return activities;
}

bool report_is_of_time_out(json_object *report)
{
    const char *message = json_get_text_or(json_get(report, "crash"), "message", "");
    return report_goroutines(report) && strstr(message, "test timed out after ");
}

static bool any_thread_has_function(json_object *report, const char *const *patterns)
{
    json_object *threads = json_get(report, "threads");

    JSON_FOR_EACH (thread, threads)
        FOR_EACH_FRAME (frame, thread)
            if (frame.function && text_matches_any(frame.function, patterns))
                return true;
    return false;
}

/* Does the process have something of its own that ends tests which take too long? That is a timer
 * thread, or pytest-timeout's alarm, which the tracer has recognised. */
static bool has_watchdog(json_object *report, const struct capture *capture)
{
    static const char *const timers[] = {"timeout_timer", "faulthandler_thread", NULL};

    return any_thread_has_function(report, timers) || json_get_flag(capture->facts, "watchdog");
}

static void move_to_front(json_object *list, json_object *wanted)
{
    for (size_t i = json_count(list); i-- > 1;)
        if (json_object_array_get_idx(list, i) == wanted) {
            json_object_get(wanted);
            json_object_array_put_idx(list, i,
                                      json_object_get(json_object_array_get_idx(list, i - 1)));
            json_object_array_put_idx(list, i - 1, wanted);
        }
}

static void replace_verdict(json_object *report, const char *summary)
{
    json_object *threads = json_get(report, "threads"), *crash = json_object_new_object();

    json_set_text(crash, "cause", "hang");
    json_set_text(crash, "summary", summary);
    json_set(report, "crash", crash);
    JSON_FOR_EACH (thread, threads)
        json_set(thread, "crashed", json_object_new_boolean(false));
}

void report_make_hang(json_object *report, const struct capture *capture,
                      struct inquest_process *process, const thread_activities *activities,
                      json_object *notes)
{
    struct stuck_thread stuck = stuck_thread_find(report, activities->items, activities->count);
    bool has_deadlock = json_get(json_get(report, "crash"), "deadlock");
    /* A reader such as tee runs for a moment when the stuck writer is killed. */
    bool spins = stuck.activity && json_get_flag(capture->facts, "reader")
                     ? was_seen_to_spin(capture, stuck.activity->traced_tid)
                     : stuck.is_running;

    json_set_flag(notes, "watchdog", has_watchdog(report, capture));
    json_set_flag(notes, "bystander",
                  !has_deadlock &&
                      (stuck.is_idle || (json_get_flag(capture->facts, "bystander") && !spins)));
    if (!has_deadlock)
        replace_verdict(report,
                        json_get_text_or(capture->facts, "summary",
                                         "Go ended it when the time for its tests was up."));
    if (!stuck.thread)
        return;
    json_set_flag(stuck.thread, "stuck", true);
    move_to_front(json_get(report, "threads"), stuck.thread);
    move_to_front(report_goroutines(report), stuck.thread);
    if (stuck.is_running && !has_deadlock)
        skip_frames_inside_loop(process, stuck.thread,
                                stuck.activity && capture->samples
                                    ? spin_samples_of(capture->samples, stuck.activity->traced_tid)
                                    : NULL);
    report_sign(report);
}
