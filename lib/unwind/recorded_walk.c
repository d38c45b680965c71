#include "lib/unwind/recorded_walk.h"

struct recorded_walk {
    struct runtime runtime;
    const struct inquest_frame *frames;
    size_t count;
};

/* A report does not say which instruction set a caller is in, but only one shows a call there. */
static uint64_t return_pointer(struct unwinder *unwinder, const struct frame *callee, uint64_t pc)
{
    uint64_t likelier = pc | (callee->pc & 1);

    if (!unwinder->arch->mode_flag)
        return pc;
    return site_at(unwinder, likelier, false)->call ? likelier : likelier ^ 1;
}

static bool apply_row(struct unwinder *unwinder, const struct frame *frame, const struct row *given,
                      uint64_t pc, struct frame *caller)
{
    if (!given || given->signal_frame || frame->sp_estimated)
        return false;

    struct frame sure = *frame;
    struct row row = *given;
    sure.usable = sure.known;
    row.return_address = (struct rule){RULE_VALUE, unwinder->arch->sp,
                                       .offset = (int64_t)(pc - frame_sp(unwinder, frame))};
    return frame_apply_row(unwinder, &sure, &row, caller) > 0;
}

static bool recover_registers(struct unwinder *unwinder, const struct frame *frame, uint64_t pc,
                              enum inquest_trust trust, struct frame *caller)
{
    struct row at_entry = row_at_entry(unwinder->arch);

    if (trust == INQUEST_TRUST_LINK_REGISTER)
        return !frame->site->executable && apply_row(unwinder, frame, &at_entry, pc, caller);
    for (enum row_source source = 0; source < ROW_SOURCE_COUNT; source++)
        if (apply_row(unwinder, frame, frame_exact_row(unwinder, frame, source), pc, caller))
            return true;
    return false;
}

/* A frame's `other_stack_sp` holds its index. */
static enum inquest_step step(struct runtime *runtime, const struct frame *frame,
                              struct frame *caller)
{
    const struct recorded_walk *walk = (struct recorded_walk *)runtime;
    struct unwinder *unwinder = runtime->unwinder;
    const struct arch *arch = unwinder->arch;
    size_t index = frame->other_stack_sp + 1;

    if (index >= walk->count)
        return INQUEST_STEP_OUTERMOST;
    uint64_t pc = return_pointer(unwinder, frame, walk->frames[index].pc);
    if (!recover_registers(unwinder, frame, pc, walk->frames[index].trust, caller)) {
        *caller = (struct frame){.sp_estimated = true};
        caller->values[arch->sp] = frame_sp(unwinder, frame) + arch_word_size(arch);
        frame_set_pc(unwinder, caller, pc, false);
    }
    caller->trust = walk->frames[index].trust;
    caller->other_stack_sp = index;
    return INQUEST_STEP_FRAME;
}

bool recorded_walk_install(struct unwinder *unwinder, const struct inquest_frame *frames,
                           size_t count)
{
    struct recorded_walk walk = {{.unwinder = unwinder, .step = step}, frames, count};

    return (unwinder->runtimes = arena_copy(&unwinder->arena, &walk, sizeof walk));
}
