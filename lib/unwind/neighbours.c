#include "lib/unwind/neighbours.h"

#include "lib/base/bisect.h"

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t *sort_stack_pointers(struct unwinder *unwinder, const struct notes *notes)
{
    uint64_t *sorted = arena_allocate(&unwinder->arena, notes->thread_count, sizeof *sorted);

    if (!sorted)
        return NULL;
    for (size_t i = 0; i < notes->thread_count; i++)
        sorted[i] = arch_thread_sp(unwinder->arch, &notes->threads[i]);
    qsort(sorted, notes->thread_count, sizeof *sorted, compare_addresses);
    return sorted;
}

uint64_t next_thread_sp_above(struct unwinder *unwinder, const struct frame *frame)
{
    const struct notes *notes = &unwinder->map->snapshot->notes;

    if (!unwinder->stack_pointers &&
        !(unwinder->stack_pointers = sort_stack_pointers(unwinder, notes)))
        return UINT64_MAX;
    const uint64_t *sorted = unwinder->stack_pointers;
    size_t above = COUNT_LEADING(notes->thread_count, i, sorted[i] <= frame_sp(unwinder, frame));
    /* Skip the thread's own stack pointer, which is above the frame if it is on an alternate stack.
     */
    above += above < notes->thread_count && sorted[above] == unwinder->walked_from;
    return above < notes->thread_count ? sorted[above] : UINT64_MAX;
}
