/* Frame pointers and back chains. */
#include "lib/unwind/plausible.h"
#include "lib/unwind/step.h"

static bool follow_record(struct unwinder *unwinder, const struct frame *frame,
                          const struct frame_record *record, struct frame *caller)
{
    const struct arch *arch = unwinder->arch;
    uint64_t sp = frame_sp(unwinder, frame), pointer = frame->values[record->pointer], previous, pc;
    const struct segment *stack = snapshot_stack_segment(unwinder->map->snapshot, sp);
    bool back_chain = record->pointer == arch->sp;

    if (!(frame->usable & REGISTER_BIT(record->pointer)) || !stack || pointer < sp ||
        pointer > stack->end || pointer % arch_word_size(arch) ||
        !address_space_word(unwinder->space, pointer + (uint64_t)record->previous, &previous))
        return false;
    if (back_chain && (previous <= sp || previous >= stack->end))
        return false;
    if (!address_space_word(unwinder->space,
                            (back_chain ? previous : pointer) + (uint64_t)record->return_address,
                            &pc))
        return false;

    *caller = (struct frame){.trust = INQUEST_TRUST_FRAME_POINTER,
                             .sp_estimated = record->has_no_fixed_place};
    memcpy(caller->values, frame->values, sizeof caller->values);
    caller->values[arch->sp] = pointer + (uint64_t)record->caller_sp;
    caller->values[record->pointer] = previous;
    caller->known =
        REGISTER_BIT(record->pointer) | (record->has_no_fixed_place ? 0 : REGISTER_BIT(arch->sp));
    caller->usable = caller->known | (frame->usable & arch->preserved);
    frame_set_pc(unwinder, caller, pc, false);
    return true;
}

enum inquest_step step_by_frame_pointer(struct unwinder *unwinder, const struct frame *frame,
                                        struct frame *caller)
{
    /* In code that keeps no frame pointer, the register may still hold that of a frame further out.
     * The call found through it then leads to another function than this one. */
    for (const struct frame_record *record = unwinder->arch->frame_records; record->pointer;
         record++)
        if (follow_record(unwinder, frame, record, caller) &&
            caller_is_plausible(unwinder, frame, caller, false) &&
            call_leads_to(unwinder, caller, frame) != REACH_NO)
            return INQUEST_STEP_FRAME;
    return INQUEST_STEP_NO_UNWIND_INFO;
}

bool frame_pointers_pass_bad_return(struct unwinder *unwinder, const struct frame *frame,
                                    const struct frame *caller)
{
    struct frame damaged, outer;

    for (const struct frame_record *record = unwinder->arch->frame_records; record->pointer;
         record++)
        if (follow_record(unwinder, frame, record, &damaged) && damaged.pc == caller->pc &&
            !damaged.site->call && !caller_is_plausible(unwinder, frame, &damaged, false)) {
            damaged.site = unwinder->no_code;
            return step_by_frame_pointer(unwinder, &damaged, &outer) > 0 && outer.site->call;
        }
    return false;
}
