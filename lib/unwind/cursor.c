#include "lib/unwind/cursor.h"

#include "lib/unwind/step.h"

#include <sys/param.h>

/* Each thread still gets GUARANTEED_DEPTH frames once the process has used up its steps. */
enum { GUARANTEED_DEPTH = 256, MAX_STEPS_IN_PLACE = 3 };
/* MINSIGSTKSZ. A longer step up may have passed over another stack, to which the walk can return.
 */
enum { SMALLEST_STACK = 2048 };

void unwinder_find_runtimes(struct unwinder *unwinder)
{
    void (*find_runtimes)(struct unwinder *) = unwinder->find_runtimes;

    unwinder->find_runtimes = NULL;
    if (find_runtimes)
        find_runtimes(unwinder);
}

void cursor_init_at(struct inquest_cursor *cursor, struct unwinder *unwinder,
                    const struct frame *frame)
{
    unwinder_find_runtimes(unwinder);
    cursor->unwinder = unwinder;
    cursor->frame = cursor->frames;
    cursor->depth = cursor->steps_in_place = 0;
    *cursor->frame = *frame;

    cursor->first_sp = cursor->checkpoint = frame_sp(unwinder, cursor->frame);
    cursor->range = (struct sp_range){cursor->first_sp, cursor->first_sp};
    cursor->earlier_count = cursor->descents = 0;
}

void cursor_init(struct inquest_cursor *cursor, struct unwinder *unwinder,
                 const struct thread_note *thread)
{
    struct frame frame;

    frame_from_thread(unwinder, thread, &frame);
    cursor_init_at(cursor, unwinder, &frame);
}

static bool sp_range_holds(struct sp_range range, uint64_t sp)
{
    return sp >= range.low && sp <= range.high;
}

/* The checkpoint catches a loop that is too long for the ring, as in Brent's algorithm. */
static bool record_descent(struct inquest_cursor *cursor, uint64_t sp)
{
    if (sp == cursor->checkpoint || sp_range_holds(cursor->range, sp))
        return false;
    for (size_t i = 0; i < MIN(cursor->earlier_count, KEPT_RANGES); i++)
        if (sp_range_holds(cursor->earlier[i], sp))
            return false;
    cursor->descents++;
    if (powerof2(cursor->descents))
        cursor->checkpoint = sp;
    return true;
}

/* A walk goes up the stack, except where it switches to another stack. If it goes back down into a
 * range that it has already walked, it is in a loop. */
static bool record_progress(struct inquest_cursor *cursor, const struct frame *caller)
{
    uint64_t sp = frame_sp(cursor->unwinder, caller), previous = cursor->range.high;

    if (sp == previous)
        return caller->pc != cursor->frame->pc && cursor->steps_in_place++ < MAX_STEPS_IN_PLACE;
    if (sp < previous && !record_descent(cursor, sp))
        return false;
    if (sp < previous || sp - previous >= SMALLEST_STACK) {
        cursor->earlier[cursor->earlier_count++ % KEPT_RANGES] = cursor->range;
        cursor->range.low = sp;
    }
    cursor->range.high = sp;
    cursor->steps_in_place = 0;
    return true;
}

enum inquest_step cursor_step(struct inquest_cursor *cursor)
{
    struct unwinder *unwinder = cursor->unwinder;
    struct frame *caller = &cursor->frames[cursor->frame == cursor->frames];

    if (!unwinder->steps_left && cursor->depth >= GUARANTEED_DEPTH)
        return INQUEST_STEP_LIMIT;
    unwinder->steps_left -= unwinder->steps_left > 0;

    unwinder->walked_from = cursor->first_sp;
    enum inquest_step result = frame_step(unwinder, cursor->frame, caller);
    if (result <= 0)
        return result;
    if (!record_progress(cursor, caller))
        return INQUEST_STEP_BAD_FRAME;
    cursor->frame = caller;
    cursor->depth++;
    return result;
}

struct inquest_frame cursor_frame(const struct inquest_cursor *cursor)
{
    const struct unwinder *unwinder = cursor->unwinder;
    const struct frame *frame = cursor->frame;
    uint64_t pc =
        frame->site->executable ? arch_code_address(unwinder->arch, frame->pc) : frame->pc;

    return (struct inquest_frame){
        .pc = pc,
        .sp = frame_sp(unwinder, frame),
        .lookup_address = frame->site->executable ? frame_lookup_address(unwinder, frame) : pc,
        .trust = frame->trust,
        .signal_trampoline = frame->signal,
        .not_code = !frame->site->executable,
        .after_guess = frame->after_guess,
    };
}

bool cursor_register(const struct inquest_cursor *cursor, unsigned number, uint64_t *value)
{
    const struct arch *arch = cursor->unwinder->arch;
    unsigned ours = arch_register(arch, number);

    if (number && number == arch->pc_number)
        *value = cursor_frame(cursor).pc;
    else if (ours != REGISTER_NONE && cursor->frame->known & REGISTER_BIT(ours))
        *value = cursor->frame->values[ours];
    else
        return false;
    return true;
}
