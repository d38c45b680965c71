/* The last resort: a search up the stack for a return address that passes every check. */
#include "lib/unwind/plausible.h"
#include "lib/unwind/stack_end.h"
#include "lib/unwind/step.h"

enum { MAX_CANDIDATES = 256, MAX_SAVED_REGISTERS = 20, MAX_SPILL = 1024 };

/* The frame as it would be if the word at `slot` were the return address in a frame record. */
static void make_candidate(struct unwinder *unwinder, const struct frame *frame, uint64_t slot,
                           uint64_t pc, struct frame *caller)
{
    const struct arch *arch = unwinder->arch;
    const struct frame_record *record = arch->frame_records;
    uint64_t pointer = slot - (uint64_t)record->return_address;

    *caller =
        (struct frame){.trust = INQUEST_TRUST_SCAN, .sp_estimated = record->has_no_fixed_place};
    memcpy(caller->values, frame->values, sizeof caller->values);
    caller->values[arch->sp] = pointer + (uint64_t)record->caller_sp;
    caller->usable = (frame->usable & arch->preserved) | REGISTER_BIT(arch->sp);
    if (record->has_no_fixed_place)
        address_space_word(unwinder->space, pointer + (uint64_t)record->previous,
                           &caller->values[record->pointer]);
    frame_set_pc(unwinder, caller, pc, false);
}

/* A call that provably leads to the frame shows its function's entry, whether that call is
 * live or stale. From there the locator finds the live one. */
static bool step_from_entry(struct unwinder *unwinder, const struct frame *frame,
                            const struct frame *candidate, struct frame *caller)
{
    uint64_t target =
        candidate->site->call ? locator_call_target(&unwinder->code, candidate->site->call) : 0;
    struct row row;

    caller->trust = INQUEST_TRUST_CODE_ANALYSIS;
    return target && frame->site->readable &&
           locator_row_from_entry(&unwinder->code, target, frame->site->position, &row) &&
           frame_apply_row(unwinder, frame, &row, caller) > 0 &&
           caller_is_plausible(unwinder, frame, caller, false);
}

/* The frame that was scanned over may have saved the frame pointer, and then changed it. If the
 * guess fails as it is, each word near the return address is tried as that. */
static bool is_confirmed_with_saved_fp(struct unwinder *unwinder, const struct frame *frame,
                                       uint64_t slot, struct frame *caller)
{
    const struct arch *arch = unwinder->arch;
    const struct site_row *found = site_row(unwinder, caller->site, ROW_CFI);
    const struct row *row =
        found->row ? found->row : site_row(unwinder, caller->site, ROW_LOCATOR)->row;

    if (!row || row->cfa.base == arch->sp || row->cfa.base >= REGISTER_COUNT)
        return false;
    uint64_t *fp = &caller->values[row->cfa.base], unchanged = *fp;
    for (uint64_t i = 1; i <= MAX_SAVED_REGISTERS; i++) {
        if (address_space_word(unwinder->space, slot - i * arch_word_size(arch), fp) &&
            *fp >= frame_sp(unwinder, caller) && guess_is_confirmed(unwinder, frame, caller))
            return true;
    }
    *fp = unchanged;
    return false;
}

/* Where a function saves its own return address, it may keep more above it, such as the arguments
 * of a variadic one. That is tried only for a call that is known to lead to the frame. */
static bool is_confirmed_with_spill(struct unwinder *unwinder, const struct frame *frame,
                                    uint64_t slot, struct frame *caller)
{
    const struct arch *arch = unwinder->arch;
    const struct frame supposed = *caller;

    if (arch->link == REGISTER_NONE || call_leads_to(unwinder, caller, frame) != REACH_YES)
        return false;
    for (uint64_t spill = 0; spill <= MAX_SPILL; spill += arch_word_size(arch)) {
        *caller = supposed;
        caller->values[arch->fp] = frame->values[arch->fp];
        caller->values[arch->sp] = frame_sp(unwinder, &supposed) + spill;
        caller->sp_estimated = false;
        if (frame_sp(unwinder, caller) % arch->stack_alignment == 0 &&
            (guess_is_confirmed(unwinder, frame, caller) ||
             is_confirmed_with_saved_fp(unwinder, frame, slot, caller)))
            return true;
    }
    return false;
}

enum inquest_step step_by_scan(struct unwinder *unwinder, const struct frame *frame,
                               struct frame *caller)
{
    struct scan_bounds bounds = scan_bounds_of(unwinder, frame);
    unsigned word_size = arch_word_size(unwinder->arch), candidates = 0;
    struct frame candidate;
    uint64_t word;

    for (uint64_t slot = bounds.start;
         slot + word_size <= bounds.end && candidates < MAX_CANDIDATES; slot += word_size) {
        if (!address_space_word(unwinder->space, slot, &word))
            return INQUEST_STEP_MEMORY_MISSING;
        if (!memory_is_executable(unwinder->map, word & unwinder->return_address_mask))
            continue;
        make_candidate(unwinder, frame, slot, word, &candidate);
        if (!(candidate.site->call || candidate.signal) ||
            !caller_is_plausible(unwinder, frame, &candidate, false) ||
            call_leads_to(unwinder, &candidate, frame) == REACH_NO)
            continue;
        candidates++;
        if (step_from_entry(unwinder, frame, &candidate, caller))
            return INQUEST_STEP_FRAME;
        if (guess_is_confirmed(unwinder, frame, &candidate) ||
            is_confirmed_with_saved_fp(unwinder, frame, slot, &candidate) ||
            is_confirmed_with_spill(unwinder, frame, slot, &candidate)) {
            *caller = candidate;
            return INQUEST_STEP_FRAME;
        }
    }
    return INQUEST_STEP_NO_UNWIND_INFO;
}
