/* Cycles of threads that wait for each other's pthread mutexes. A waiting thread is in a futex call
 * on the mutex's first word, and the mutex names its owner. */
#include "lib/base/cleanup.h"
#include "lib/triage/known_frames.h"

enum { LOCK_DEPTH = 4, CONTENDED = 2, OWNER_OFFSET = 8, TID_MASK = 0x3fffffff };
static const uint32_t HAS_WAITERS = 0x80000000;

struct waiter {
    struct inquest_wait wait;
    size_t visit; /* the search that reached it first */
};

static struct inquest_wait wait_of(struct triage *triage, size_t index)
{
    static const char *const locks[] = {"pthread_mutex_lock",
                                        "__pthread_mutex_lock",
                                        "___pthread_mutex_lock",
                                        "__GI___pthread_mutex_lock",
                                        "__pthread_mutex_lock_full",
                                        "__pthread_mutex_cond_lock",
                                        "__pthread_mutex_cond_lock_full",
                                        NULL};
    const struct thread_note *thread = &triage->snapshot->notes.threads[index];
    const struct thread_frames *frames = frame_model_thread(triage->model, index);
    struct unwinder *unwinder = triage->unwinder;
    struct inquest_wait wait = {thread->tid};
    struct frame frame;

    /* A lock with a time-out is no deadlock, and has another name. */
    if (!frames ||
        frames_find_known(triage, frames, frames->stack->frames, LOCK_DEPTH, LIBRARY_C, locks) < 0)
        return wait;
    frame_from_thread(unwinder, thread, &frame);
    if (!code_is_in_system_call(&unwinder->code, frame.pc))
        return wait;
    wait.mutex =
        bytes_decode(thread->general + triage->word_size * unwinder->arch->first_argument_slot,
                     triage->word_size, unwinder->space->format);

    /* Robust and priority-inheriting mutexes keep the owner in the futex word itself. */
    uint32_t lock = (uint32_t)triage_number(triage, wait.mutex, 4);
    if (lock & HAS_WAITERS)
        wait.owner = (int32_t)(lock & TID_MASK);
    else if (lock == CONTENDED)
        wait.owner = (int32_t)triage_number(triage, wait.mutex + OWNER_OFFSET, 4);
    return wait;
}

void find_deadlock(struct triage *triage)
{
    size_t count = triage->snapshot->notes.thread_count, found = 0;
    AUTO_FREE struct waiter *waiters = calloc(count, sizeof *waiters);
    CLEANUP(table_deinit) struct table by_tid = {0};

    for (size_t i = 0; waiters && i < count; i++)
        if ((waiters[i].wait = wait_of(triage, i)).owner)
            table_put(&by_tid, (uint32_t)waiters[i].wait.tid, &waiters[i]);
    struct inquest_wait *cycles =
        by_tid.count ? arena_allocate(triage->arena, count, sizeof *cycles) : NULL;
    for (size_t i = 0; cycles && i < count; i++) {
        struct waiter *waiter = table_get(&by_tid, (uint32_t)waiters[i].wait.tid);
        for (; waiter && !waiter->visit; waiter = table_get(&by_tid, (uint32_t)waiter->wait.owner))
            waiter->visit = i + 1;
        /* Back at one from this very search: a cycle starts there. */
        for (; waiter && waiter->visit == i + 1;
             waiter = table_get(&by_tid, (uint32_t)waiter->wait.owner)) {
            cycles[found++] = waiter->wait;
            waiter->visit = SIZE_MAX;
        }
    }
    triage->verdict->deadlock = cycles;
    triage->verdict->deadlock_count = found;
}
