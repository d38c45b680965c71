#include "lib/process/keep_plan.h"

#include <sys/param.h>

enum {
    STACK_BUDGET = 32 << 20,
    /* With many threads, each stack still gets STACK_FLOOR, until all reach STACK_CEILING. */
    STACK_FLOOR = 32 << 10,
    STACK_CEILING = 1 << 30,
    BELOW_STACK_POINTER = 4 << 10,
    MODULE_BUDGET = 16 << 20,
    OTHER_BUDGET = 16 << 20,
    /* The start of a heap holds the loader's lists, and its end the latest allocations. */
    HEAP_TAIL = 512 << 10,
    SMALLEST_BULK = 128 << 20,
};

/* Half of what the temporary file may take, so that the smaller mappings always fit. */
static const uint64_t BULK_ALLOWANCE = 4ull << 30;

struct plan {
    ARRAY(struct extent) extents;
    size_t group; /* where the extents that will share the next budget start */
};

static void plan_add(struct plan *plan, const struct piece *piece, uint64_t address)
{
    uint64_t start = MAX(piece->start, address - address % CHUNK_SIZE);

    ARRAY_PUSH(&plan->extents,
               (struct extent){piece->offset + (start - piece->start), piece->end - start});
}

static int compare_sizes(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return COMPARE(a->size, b->size);
}

/* Small extents are kept whole, and the large ones share what is left. */
static void plan_divide_budget(struct plan *plan, uint64_t budget, uint64_t floor)
{
    size_t count = plan->extents.count - plan->group;

    if (!count)
        return;
    struct extent *extents = plan->extents.items + plan->group;
    qsort(extents, count, sizeof *extents, compare_sizes);
    for (size_t i = 0; i < count; i++) {
        uint64_t share = budget / (count - i);
        extents[i].size = MIN(extents[i].size, MAX(floor, share - share % CHUNK_SIZE));
        budget -= MIN(budget, extents[i].size);
    }
    plan->group = plan->extents.count;
}

static void plan_stacks(struct plan *plan, const struct snapshot *snapshot)
{
    const struct notes *notes = &snapshot->notes;

    for (size_t i = 0; i <= notes->thread_count; i++) {
        /* AT_RANDOM is near the top of the main stack, even if no thread is on that any more. */
        uint64_t sp = i < notes->thread_count ? arch_thread_sp(snapshot->arch, &notes->threads[i])
                                              : notes->auxv[AT_RANDOM];
        const struct segment *segment = snapshot_stack_segment(snapshot, sp);
        uint64_t start = segment ? MAX(segment->start, sp - MIN(sp, BELOW_STACK_POINTER)) : 0;
        const struct piece *piece = address_space_piece_from(&snapshot->space, start);
        if (segment && piece && piece->start < segment->end)
            plan_add(plan, piece, start);
    }
    plan_divide_budget(plan, STACK_BUDGET,
                       MIN(STACK_FLOOR, STACK_CEILING / (notes->thread_count + 1)));
}

/* Headers, data, the zeroed data that follows it, and code that no file holds. */
static bool belongs_to_module(const struct snapshot *snapshot, const struct piece *piece)
{
    const struct segment *segment = address_space_segment(&snapshot->space, piece->start);

    return (segment && snapshot_leads_to_code(snapshot, segment)) ||
           snapshot_file_at(snapshot, piece->start) || snapshot_file_at(snapshot, piece->start - 1);
}

static void plan_pages_below_pc(struct plan *plan, const struct snapshot *snapshot)
{
    struct segment pages = snapshot_pages_below_pc(snapshot);

    ARRAY_FOR_EACH (piece, &snapshot->space.pieces)
        if (piece->start < pages.end && piece->end > pages.start)
            plan_add(plan, &(struct piece){piece->start, MIN(piece->end, pages.end), piece->offset},
                     pages.start);
    plan->group = plan->extents.count;
}

static int compare_bulk(const void *left, const void *right)
{
    const struct bulk *a = left, *b = right;
    return extent_compare(&a->extent, &b->extent);
}

static void plan_spill(struct stream_plan *plan, const struct snapshot *snapshot,
                       struct heap_hint hint)
{
    plan->spills = true;
    ARRAY_FOR_EACH (piece, &snapshot->space.pieces)
        if (piece->end - piece->start >= SMALLEST_BULK)
            ARRAY_PUSH(&plan->bulk,
                       (struct bulk){{piece->offset, piece->end - piece->start},
                                     piece->end <= hint.unread_below ? 0 : BULK_ALLOWANCE});
    ARRAY_SORT(&plan->bulk, compare_bulk);
}

struct stream_plan keep_plan(const struct snapshot *snapshot, struct heap_hint hint)
{
    struct plan plan = {0};

    plan_stacks(&plan, snapshot);
    plan_pages_below_pc(&plan, snapshot);
    ARRAY_FOR_EACH (piece, &snapshot->space.pieces)
        if (belongs_to_module(snapshot, piece))
            plan_add(&plan, piece, piece->start);
    plan_divide_budget(&plan, MODULE_BUDGET, 0);

    ARRAY_FOR_EACH (piece, &snapshot->space.pieces) {
        if (belongs_to_module(snapshot, piece))
            continue;
        plan_add(&plan, piece, piece->start);
        if (piece->end - piece->start > HEAP_TAIL)
            plan_add(&plan, piece, piece->end - HEAP_TAIL);
    }
    plan_divide_budget(&plan, OTHER_BUDGET, 0);

    struct stream_plan result = {{plan.extents.items, plan.extents.count, plan.extents.capacity}};
    if (hint.is_read)
        plan_spill(&result, snapshot, hint);
    return result;
}

void keep_plan_deinit(struct stream_plan *plan)
{
    free(plan->kept.items);
    free(plan->bulk.items);
}
