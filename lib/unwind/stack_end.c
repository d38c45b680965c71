#include "lib/unwind/stack_end.h"

#include "lib/unwind/neighbours.h"

#include <sys/param.h>

enum { MAX_SCAN = 128 << 10 };

static bool ends_back_chain(struct unwinder *unwinder, const struct frame *caller)
{
    uint64_t previous;

    return unwinder->arch->frame_records->pointer == unwinder->arch->sp &&
           address_space_word(unwinder->space, frame_sp(unwinder, caller), &previous) && !previous;
}

struct scan_bounds scan_bounds_of(struct unwinder *unwinder, const struct frame *frame)
{
    uint64_t sp = frame_sp(unwinder, frame);
    const struct segment *stack = snapshot_stack_segment(unwinder->map->snapshot, sp);

    if (!stack)
        return (struct scan_bounds){0};
    uint64_t start = MAX(sp - sp % arch_word_size(unwinder->arch), stack->start);
    uint64_t end = MIN(stack->end, next_thread_sp_above(unwinder, frame));
    return (struct scan_bounds){start, end > start ? start + MIN(end - start, MAX_SCAN) : start};
}

bool any_code_pointer_above(struct unwinder *unwinder, const struct frame *frame,
                            bool (*test)(struct unwinder *unwinder, struct site *site))
{
    struct scan_bounds bounds = scan_bounds_of(unwinder, frame);
    uint64_t word;

    for (uint64_t slot = bounds.start;
         slot < bounds.end && address_space_word(unwinder->space, slot, &word);
         slot += arch_word_size(unwinder->arch)) {
        word &= unwinder->return_address_mask;
        if (memory_is_executable(unwinder->map, word) &&
            test(unwinder, site_at(unwinder, word, false)))
            return true;
    }
    return false;
}

static bool returns_to_outermost(struct unwinder *unwinder, struct site *site)
{
    const struct row *row = site->call ? site_row(unwinder, site, ROW_CFI)->row : NULL;
    return row && row->return_address.kind == RULE_UNDEFINED;
}

bool bottom_is_further_up(struct unwinder *unwinder, const struct frame *frame)
{
    return any_code_pointer_above(unwinder, frame, returns_to_outermost);
}

bool is_on_main_stack(const struct unwinder *unwinder, const struct frame *frame)
{
    return address_space_segment(unwinder->space, frame_sp(unwinder, frame)) ==
           address_space_segment(unwinder->space, unwinder->map->snapshot->notes.auxv[AT_RANDOM]);
}

/* Coroutines and some thread libraries end a stack with a return address of zero. The main stack
 * ends so only where it has a null back chain. A buffer overrun with zeros looks the same, but then
 * the stack's real bottom is still above it. */
bool ends_with_null_return(struct unwinder *unwinder, const struct frame *frame,
                           const struct frame *caller)
{
    if (caller->pc || caller->interrupted)
        return false;
    return !frame->interrupted &&
           (!is_on_main_stack(unwinder, frame) || ends_back_chain(unwinder, caller)) &&
           !bottom_is_further_up(unwinder, caller);
}
