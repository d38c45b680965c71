#include "lib/runtimes/go/frame.h"

#include "lib/unwind/step.h"

static const struct go_convention conventions[] = {
    {&arch_x86_64, 0, true},
    {&arch_aarch64, 16, true},
    {&arch_i386, 0},
    {&arch_arm, 4},
    {&arch_loongarch64, 8},
    {&arch_ppc64le, 32, .c_link_offset = 16, .stays_when_switched = true},
    {&arch_riscv64, 8},
    {&arch_s390x, 8},
    {NULL},
};

const struct go_convention *go_convention_of(const struct go *go)
{
    const struct go_convention *convention = conventions;

    while (convention->arch && convention->arch != go->runtime.unwinder->arch)
        convention++;
    return convention;
}

static void set_register(struct frame *frame, unsigned number, uint64_t value)
{
    if (number == REGISTER_NONE)
        return;
    frame->values[number] = value;
    frame->known |= REGISTER_BIT(number);
    frame->usable |= REGISTER_BIT(number);
}

/* Go's calls preserve no registers. */
static void set_frame(struct go *go, uint64_t pc, uint64_t sp, bool is_planted, struct frame *frame)
{
    struct unwinder *unwinder = go->runtime.unwinder;

    frame->known = frame->usable = 0;
    frame->trust = INQUEST_TRUST_CFI;
    frame->sp_estimated = frame->after_guess = false;
    set_register(frame, unwinder->arch->sp, sp);
    is_planted |= go_site_at(go, pc).role == PLANTED;
    frame_set_pc(unwinder, frame, pc, is_planted);
    frame->planted = is_planted;
}

void go_resume(struct go *go, uint64_t pc, uint64_t sp, uint64_t link, struct frame *frame)
{
    /* A goroutine that has yet to run is at its function's first instruction. */
    set_frame(go, pc, sp, go_site_at(go, pc).is_entry, frame);
    if (link)
        set_register(frame, go->runtime.unwinder->arch->link, link);
}

bool go_is_return_site(const struct frame *frame)
{
    return frame->site->call || frame->signal || frame->planted ||
           (frame->site->executable && !frame->site->readable);
}

enum inquest_step go_step_by_size(struct go *go, const struct frame *frame,
                                  const struct go_site *site, uint64_t sp, struct frame *caller)
{
    const struct unwinder *unwinder = go->runtime.unwinder;
    const struct arch *arch = unwinder->arch;
    bool has_link = arch->link != REGISTER_NONE, is_injected = site->role == INJECTED;
    uint64_t slot = has_link ? sp : sp + site->frame_size, pc, link = 0, frame_pointer;
    uint64_t caller_sp = sp + site->frame_size + (has_link ? 0 : go->word_size);

    if (site->role == CALLED_FROM_C && go_convention_of(go)->c_link_offset)
        slot = caller_sp + go_convention_of(go)->c_link_offset;
    if (has_link && !site->frame_size) {
        if (!(frame->known & REGISTER_BIT(arch->link)))
            return INQUEST_STEP_BAD_FRAME;
        pc = frame->values[arch->link];
    } else if (!go_read_word(go, slot, &pc)) {
        return unreadable_stack(unwinder, slot);
    }
    if (is_injected && has_link && go_read_word(go, caller_sp, &link))
        caller_sp += go_convention_of(go)->injected_size;
    set_frame(go, pc, caller_sp, is_injected, caller);
    if (link)
        set_register(caller, arch->link, link);
    /* The interrupted code may be C, which needs its frame pointer. Go's does not. */
    if (is_injected && site->frame_size && go_convention_of(go)->has_frame_pointer &&
        go_read_word(go, slot - go->word_size, &frame_pointer))
        set_register(caller, arch->fp, frame_pointer);
    caller->other_stack_sp = frame->other_stack_sp;
    return go_is_return_site(caller) ? INQUEST_STEP_FRAME : INQUEST_STEP_BAD_FRAME;
}

/* The caller's frame pointer is saved just below the return address, wherever in the frame that is.
 */
static void recover_frame_pointer(struct go *go, uint64_t sp, struct frame *caller)
{
    const struct arch *arch = go->runtime.unwinder->arch;
    uint64_t top = frame_sp(go->runtime.unwinder, caller), word;

    if (!go_convention_of(go)->has_frame_pointer || caller->known & REGISTER_BIT(arch->fp))
        return;
    for (uint64_t at = top - go->word_size; at > sp && top - at < SWITCH_SIZE; at -= go->word_size)
        if (go_read_word(go, at, &word) && word == caller->pc &&
            go_read_word(go, at - go->word_size, &word)) {
            set_register(caller, arch->fp, word);
            return;
        }
}

/* C needs the registers that Go's entry points save, and only their code shows where. On some
 * architectures they also make their frames by hand, unseen by the tables. */
enum inquest_step go_step_to_c(struct go *go, const struct frame *frame, const struct go_site *site,
                               struct frame *caller)
{
    struct unwinder *unwinder = go->runtime.unwinder;
    struct frame analysed = {0};

    *caller = analysed;
    enum inquest_step result = go_step_by_size(go, frame, site, frame_sp(unwinder, frame), caller);
    /* An emulator's trampoline may be known only by the signal frame. */
    if (result == INQUEST_STEP_BAD_FRAME && caller->site &&
        (caller->signal = frame_signal_layout(unwinder, caller)))
        return INQUEST_STEP_FRAME;
    if ((result > 0 && caller->signal) || step_by_code_analysis(unwinder, frame, &analysed) <= 0 ||
        !go_is_return_site(&analysed))
        return result;
    if (result > 0 && analysed.pc == caller->pc)
        analysed.trust = INQUEST_TRUST_CFI;
    *caller = analysed;
    recover_frame_pointer(go, frame_sp(unwinder, frame), caller);
    return INQUEST_STEP_FRAME;
}
