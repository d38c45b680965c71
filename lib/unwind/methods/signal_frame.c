/* From a signal trampoline to the frame that the signal interrupted. This comes before CFI, which
 * for trampolines is often absent, or present and wrong. */
#include "lib/unwind/step.h"

#include <sys/param.h>

enum { MAX_TRAMPOLINE_SIZE = 16, MAX_CONTEXT_SIZE = 512 };

const struct signal_layout *trampoline_at(struct unwinder *unwinder, uint64_t pc)
{
    uint8_t code[MAX_TRAMPOLINE_SIZE];
    size_t size = memory_read(unwinder->map, pc, code, sizeof code);

    for (const struct signal_layout *layout = unwinder->arch->signal_layouts; layout->map; layout++)
        for (const struct code_bytes *trampoline = layout->trampolines; trampoline->size;
             trampoline++)
            if (trampoline->size <= size && memcmp(code, trampoline->code, trampoline->size) == 0)
                return layout;
    return NULL;
}

static bool read_context(struct unwinder *unwinder, const struct signal_layout *layout, uint64_t sp,
                         struct frame *interrupted, uint64_t *pc)
{
    size_t size = arch_map_size(unwinder->arch, layout->map);
    uint8_t words[MAX_CONTEXT_SIZE];

    if (address_space_read(unwinder->space, sp + layout->registers, words, size) != size)
        return false;
    *interrupted = (struct frame){.trust = INQUEST_TRUST_SIGNAL_FRAME};
    interrupted->known = interrupted->usable =
        arch_read_registers(unwinder->arch, layout->map, words, interrupted->values, pc);
    return true;
}

static bool marks_match(struct unwinder *unwinder, const struct signal_layout *layout, uint64_t sp)
{
    uint8_t bytes[8];

    for (const struct signal_mark *mark = layout->marks; mark->size; mark++) {
        if (address_space_read(unwinder->space, sp + mark->offset, bytes, mark->size) != mark->size)
            return false;
        uint64_t value = bytes_decode(bytes, mark->size, unwinder->space->format) & mark->mask;
        if (value < mark->lowest || value > mark->highest)
            return false;
    }
    return true;
}

/* In a real context the pc is in code, or else it is wild and the return address is in code. */
static bool context_is_in_code(struct unwinder *unwinder, const struct frame *interrupted,
                               uint64_t pc)
{
    unsigned link = unwinder->arch->link;
    uint64_t return_address = link == REGISTER_NONE ? 0 : interrupted->values[link];

    if (link == REGISTER_NONE)
        address_space_word(unwinder->space, frame_sp(unwinder, interrupted), &return_address);
    return memory_is_executable(unwinder->map, pc) ||
           memory_is_executable(unwinder->map, return_address & unwinder->return_address_mask);
}

/* qemu-user dumps no code, and the C library's file may be missing. Only the stack is left. */
const struct signal_layout *frame_signal_layout(struct unwinder *unwinder,
                                                const struct frame *frame)
{
    uint64_t sp = frame_sp(unwinder, frame), pc;
    struct frame interrupted;

    if (!frame->site->executable)
        return NULL;
    for (const struct signal_layout *layout = unwinder->arch->signal_layouts; layout->map; layout++)
        if (marks_match(unwinder, layout, sp) &&
            read_context(unwinder, layout, sp, &interrupted, &pc) &&
            context_is_in_code(unwinder, &interrupted, pc) &&
            snapshot_stack_segment(unwinder->map->snapshot, frame_sp(unwinder, &interrupted)))
            return layout;
    return NULL;
}

static bool context_is_of(struct unwinder *unwinder, const struct signal_layout *layout,
                          uint64_t sp, const struct frame *frame)
{
    struct frame saved;
    uint64_t pc;

    if (!read_context(unwinder, layout, sp, &saved, &pc) || pc != frame->pc)
        return false;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (saved.known & frame->known & REGISTER_BIT(i) && saved.values[i] != frame->values[i])
            return false;
    return true;
}

const struct signal_layout *frame_returned_signal_layout(struct unwinder *unwinder,
                                                         const struct frame *frame, uint64_t top,
                                                         uint64_t distance, uint64_t *address)
{
    uint64_t step = arch_word_size(unwinder->arch);
    const struct segment *stack = address_space_segment(unwinder->space, top);
    uint64_t room = stack ? MIN(top - stack->start, distance) : 0;

    for (uint64_t depth = step + top % step; depth <= room; depth += step)
        for (const struct signal_layout *layout = unwinder->arch->signal_layouts; layout->map;
             layout++)
            if (context_is_of(unwinder, layout, top - depth, frame) &&
                marks_match(unwinder, layout, top - depth)) {
                *address = top - depth;
                return layout;
            }
    return NULL;
}

/* Out of line, so that every other frame is turned away quickly. */
static __attribute__((noinline)) enum inquest_step
step_through_context(struct unwinder *unwinder, const struct frame *frame, struct frame *caller)
{
    uint64_t sp = frame_sp(unwinder, frame), pc;

    if (!read_context(unwinder, frame->signal, sp, caller, &pc))
        return unreadable_stack(unwinder, sp + frame->signal->registers);
    /* The context lacks aarch64's vector length, but a handler starts with the same. */
    uint64_t inherited = frame->usable & unwinder->arch->preserved & REGISTER_BIT(REGISTER_SPECIAL);
    if (inherited)
        caller->values[REGISTER_SPECIAL] = frame->values[REGISTER_SPECIAL];
    caller->usable |= inherited;
    frame_set_pc(unwinder, caller, pc, true);
    return INQUEST_STEP_FRAME;
}

enum inquest_step step_by_signal_frame(struct unwinder *unwinder, const struct frame *frame,
                                       struct frame *caller)
{
    return frame->signal ? step_through_context(unwinder, frame, caller)
                         : INQUEST_STEP_NO_UNWIND_INFO;
}
