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
    uint64_t end = MIN(stack->end, neighbour_above(unwinder, frame));
    return (struct scan_bounds){start, end > start ? start + MIN(end - start, MAX_SCAN) : start};
}

bool bottom_is_further_up(struct unwinder *unwinder, const struct frame *frame)
{
    struct scan_bounds bounds = scan_bounds_of(unwinder, frame);
    uint64_t word;

    for (uint64_t slot = bounds.start;
         slot < bounds.end && address_space_word(unwinder->space, slot, &word);
         slot += arch_word_size(unwinder->arch)) {
        word &= unwinder->return_address_mask;
        if (!memory_is_executable(unwinder->map, word))
            continue;
        struct site *site = site_at(unwinder, word, false);
        const struct row *row = site->call ? site_row(unwinder, site, ROW_CFI)->row : NULL;
        if (row && row->return_address.kind == RULE_UNDEFINED)
            return true;
    }
    return false;
}

/* Coroutines and some thread libraries end their stacks so. The first stack does only where the ABI
 * ends it with a null back chain. An overflow with zeros looks the same, but for what lies above.
 */
bool ends_with_null_return(struct unwinder *unwinder, const struct frame *frame,
                           const struct frame *caller)
{
    const struct snapshot *snapshot = unwinder->map->snapshot;
    const struct segment *first_stack =
        address_space_segment(unwinder->space, snapshot->notes.auxv[AT_RANDOM]);

    if (caller->pc || caller->interrupted)
        return false;
    return !frame->interrupted &&
           (address_space_segment(unwinder->space, frame_sp(unwinder, frame)) != first_stack ||
            ends_back_chain(unwinder, caller)) &&
           !bottom_is_further_up(unwinder, caller);
}
