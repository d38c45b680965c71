/* SIGSEGV and SIGBUS: the fault address against the mappings, the stack pointer and the pc. */
#include "lib/fault/fault.h"
#include "lib/triage/triage.h"

#include <inttypes.h>

enum { PROBE_DISTANCE = 128 << 10, STACK_MARGIN = 4 << 10 };

static bool explain_bad_jump(struct triage *triage)
{
    const struct inquest_frame *frame = triage->frames;
    struct code *code = &triage->unwinder->code;

    if (frame->not_code && signal_may_be_fetch_fault(&triage->signal, frame->pc)) {
        bool is_call = triage->frame_count > 1 && frame[1].trust == INQUEST_TRUST_LINK_REGISTER;
        if (is_call && !frame->pc)
            triage_conclude(triage, "bad-jump", "It called through a null function pointer.");
        else if (is_call && frame->pc < NULL_REGION)
            triage_conclude(triage, "bad-jump",
                            "It called through a function pointer that holds 0x%" PRIx64
                            ", a small number and not an address.",
                            frame->pc);
        else
            triage_conclude(triage, "bad-jump",
                            "It jumped to 0x%" PRIx64 ", where there is no code.", frame->pc);
        return true;
    }
    /* With a destination that is no address at all, it is the jump itself that faults. */
    const struct instruction *jump =
        triage->signal.has_address || !triage->signal.code_name ? NULL : code_at(code, frame->pc);
    bool returns = jump && jump->flow == FLOW_RETURN;
    if (returns && !code_is_retpoline_jump(code, frame->pc))
        triage_conclude(triage, "bad-jump",
                        "It returned to an invalid address: something overwrote its stack.");
    else if (returns ||
             (jump && !jump->target && (jump->flow == FLOW_CALL || jump->flow == FLOW_JUMP) &&
              jump->effect_count && jump->effects->kind == EFFECT_SET))
        triage_conclude(triage, "bad-jump", "It called through an invalid function pointer.");
    return triage->verdict->cause;
}

static uint64_t fault_address(const struct triage *triage)
{
    return arch_data_address(triage->snapshot->arch, triage->signal.address);
}

/* Where mappings are left out, the one above the stack pointer may not be its stack. */
static const struct segment *sure_stack_segment(const struct triage *triage, uint64_t sp)
{
    const struct segment *stack = snapshot_stack_segment(triage->snapshot, sp);

    return stack && triage->unwinder->lacks_mappings && sp < stack->start ? NULL : stack;
}

bool triage_stack_is_used_up(const struct triage *triage, uint64_t sp)
{
    const struct segment *stack = sure_stack_segment(triage, sp);

    return stack && sp < stack->start + STACK_MARGIN;
}

static bool is_past_stack(const struct triage *triage)
{
    uint64_t sp = triage->frames->sp, address = fault_address(triage);
    const struct segment *stack = sure_stack_segment(triage, sp);

    /* A signal frame that does not fit gives no address either, and nor does qemu-user. */
    if (!triage->signal.has_address)
        return triage_stack_is_used_up(triage, sp);
    /* Since Linux 6.13 a guard can be a page within the stack's own mapping. */
    return stack && address + PROBE_DISTANCE >= sp &&
           (address < stack->start || (address < sp + PROBE_DISTANCE && address < stack->end &&
                                       triage->signal.number == LINUX_SIGSEGV));
}

static bool explain_stack_overflow(struct triage *triage)
{
    if (!is_past_stack(triage))
        return false;
    if (triage->crashed->stack->folded)
        triage_conclude(triage, "stack-overflow", "It ran out of stack in a deep recursion.");
    else
        triage_conclude(triage, "stack-overflow", "It ran out of stack.");
    return true;
}

/* Memory tagging and control-flow protection. Only SEGV_MTESERR comes with an address. */
static bool explain_hardware_check(struct triage *triage)
{
    if (triage_code_is(triage, "SEGV_MTESERR"))
        triage_conclude(triage, "bad-address",
                        "It used pointer 0x%" PRIx64 ", whose tag is not that of the memory: most "
                        "likely an overrun, or a use after free.",
                        triage->signal.address);
    else if (triage_code_is(triage, "SEGV_MTEAERR"))
        triage_conclude(
            triage, "bad-address",
            "Some time before, it used a pointer whose tag was not that of the memory.");
    else if (triage_code_is(triage, "SEGV_CPERR"))
        triage_conclude(triage, "bad-jump",
                        "The processor's control-flow protection refused a return or a jump.");
    return triage->verdict->cause;
}

static bool explain_bus_error(struct triage *triage)
{
    const struct inquest_signal *signal = &triage->signal;
    const struct file_mapping *file =
        signal->has_address ? snapshot_file_at(triage->snapshot, fault_address(triage)) : NULL;
    /* A handler that asked for no siginfo leaves no code, and on Arm misalignment looks the same.
     */
    bool lacks_code = signal->number == LINUX_SIGBUS && !signal->code_name;

    if (triage_code_is(triage, "BUS_ADRALN"))
        triage_conclude(triage, "misaligned-access",
                        "It used an address that is not aligned as the instruction needs.");
    else if (triage_code_is(triage, "BUS_MCEERR_AR") || triage_code_is(triage, "BUS_MCEERR_AO"))
        triage_conclude(triage, "hardware-error", "The machine reported a fault in its memory.");
    else if (file && (triage_code_is(triage, "BUS_ADRERR") || lacks_code))
        triage_conclude(triage, "mapped-file-truncated",
                        "It touched a mapped part of %.300s that is %spast the file's end, or that "
                        "the disk could not supply.",
                        file->path, lacks_code ? "most likely " : "");
    return triage->verdict->cause;
}

static void explain_address(struct triage *triage)
{
    uint64_t address = fault_address(triage);
    struct segment mapping = {0};
    /* The core may leave out a mapping, but the kernel has said whether there was one. */
    bool is_mapped = fault_find_mapping(triage->modules, address, &mapping) ||
                     triage_code_is(triage, "SEGV_PKUERR") ||
                     (triage_code_is(triage, "SEGV_ACCERR") && address >= NULL_REGION);
    bool is_unmapped =
        !is_mapped &&
        (triage_code_is(triage, "SEGV_MAPERR") ||
         (triage->signal.number == LINUX_SIGSEGV && !triage->unwinder->lacks_mappings));

    if (!triage->signal.has_address)
        triage_conclude(triage, "bad-address",
                        triage->signal.code_name
                            ? "It used a pointer that is no valid address, or one that is "
                              "misaligned for the instruction."
                            : "It used a bad address; the core does not say which.");
    else if (!is_mapped && address_is_near_null(address, triage->snapshot->space.format))
        triage_conclude(triage, "null-dereference",
                        "It used a null pointer, to reach address 0x%" PRIx64 ".", address);
    else if (is_unmapped)
        triage_conclude(triage, "bad-address",
                        "It used address 0x%" PRIx64 ", where nothing is mapped.", address);
    else if (mapping.flags & PF_R && !(mapping.flags & PF_W) &&
             triage->signal.number == LINUX_SIGSEGV)
        triage_conclude(triage, "bad-address", "It wrote to read-only memory at 0x%" PRIx64 ".",
                        address);
    else
        triage_conclude(triage, "bad-address",
                        "It used address 0x%" PRIx64 ", which it was not allowed to.", address);
}

bool explain_memory_fault(struct triage *triage)
{
    if ((triage->signal.number != LINUX_SIGSEGV && triage->signal.number != LINUX_SIGBUS) ||
        triage->signal.has_sender)
        return false;
    if (!explain_hardware_check(triage) && !explain_bad_jump(triage) &&
        !explain_bus_error(triage) && !explain_stack_overflow(triage))
        explain_address(triage);
    return true;
}
