#include "lib/runtimes/java/anchors.h"

#include <sys/param.h>

static struct anchor read_anchor(const struct hotspot *vm, uint64_t address)
{
    uint64_t sp = hotspot_pointer(vm, address, ANCHOR_SP);

    return (struct anchor){sp, hotspot_pointer(vm, address, ANCHOR_FP),
                           hotspot_pointer(vm, address, ANCHOR_PC) ?: hotspot_slot(vm, sp, -1)};
}

static const struct segment *stack_at(const struct hotspot *vm, uint64_t sp)
{
    return address_space_segment(vm->runtime.unwinder->space, sp);
}

static void add_thread(struct hotspot *vm, uint64_t thread)
{
    struct anchor anchor = read_anchor(vm, thread + vm->layout[THREAD_ANCHOR]), *copy;
    const struct segment *stack = stack_at(vm, anchor.sp);

    if (stack && (copy = arena_copy(vm->arena, &anchor, sizeof anchor)))
        table_put(&vm->anchors, stack->start, copy);
}

static void read_threads(struct hotspot *vm)
{
    /* The list also has threads that are starting or ending. */
    enum { SPARE = 64 };
    uint64_t limit = vm->map->snapshot->notes.thread_count + SPARE,
             list = hotspot_pointer(vm, 0, THREAD_LIST),
             length = hotspot_field(vm, list, THREAD_LIST_LENGTH, 4);

    vm->has_read_anchors = true;
    for (uint64_t i = 0; i < MIN(length, limit); i++)
        add_thread(vm, hotspot_slot(vm, hotspot_pointer(vm, list, THREAD_LIST_ITEMS), (int)i));
    for (uint64_t thread = list ? 0 : hotspot_pointer(vm, 0, FIRST_THREAD); thread && limit--;
         thread = hotspot_pointer(vm, thread, THREAD_NEXT))
        add_thread(vm, thread);
}

const struct anchor *anchor_above(struct hotspot *vm, uint64_t sp)
{
    const struct segment *stack = stack_at(vm, sp);

    if (sp >= vm->outer_anchor.lowest_sp && sp <= vm->outer_anchor.sp)
        return &vm->outer_anchor;
    if (!vm->has_read_anchors)
        read_threads(vm);
    const struct anchor *anchor = stack ? table_get(&vm->anchors, stack->start) : NULL;
    return anchor && sp <= anchor->sp ? anchor : NULL;
}

void anchor_pass_call_stub(struct hotspot *vm, uint64_t fp)
{
    uint64_t wrapper = hotspot_slot(vm, fp, vm->port->call_wrapper_slot);
    struct anchor anchor = read_anchor(vm, wrapper + vm->layout[CALL_WRAPPER_ANCHOR]);

    anchor.lowest_sp = fp;
    vm->outer_anchor = stack_at(vm, anchor.sp) == stack_at(vm, fp) ? anchor : (struct anchor){0};
}
