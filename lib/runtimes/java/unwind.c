/* Each kind of code has a rule that gives its caller, and the result is checked against the VM's
 * records. Where a thread was stopped between frames, a few other places are tried, and what they
 * give counts as inferred. */
#include "lib/runtimes/java/unwind.h"

#include "lib/runtimes/java/anchors.h"
#include "lib/runtimes/java/partial_frame.h"
#include "lib/unwind/step.h"

/* Around a call to C, generated code may push this much beyond its frame. */
enum { MAX_PUSHED = 2 * WORD };

struct step {
    struct hotspot *vm;
    struct unwinder *unwinder;
    const struct frame *frame;
    uint64_t sp, fp;
    struct frame *caller;
};

static struct interpreted_frame interpreted_frame_at(struct hotspot *vm, uint64_t sp, uint64_t fp)
{
    int slot = vm->port->bytecode_slot + vm->release->lacks_mirror_slot;

    if (fp % WORD || fp < sp + (uint64_t)-slot * WORD)
        return (struct interpreted_frame){0};
    struct interpreted_frame frame = {java_method_at(vm, hotspot_slot(vm, fp, METHOD_SLOT)),
                                      hotspot_slot(vm, fp, slot)};
    if (frame.method && frame.method->bytecode_size &&
        !java_method_holds(frame.method, frame.bytecode_pointer))
        frame.method = NULL;
    return frame;
}

/* While the interpreter enters or leaves a method, the frame pointer is that of an outer frame. */
static bool is_between_frames(struct hotspot *vm, const struct frame *frame)
{
    struct java_frame caller;

    return frame->interrupted && (frame_pointer_is_set_ahead(vm, frame) ||
                                  (caller_from_epilogue(vm, frame, &caller) &&
                                   caller.fp == frame->values[vm->runtime.unwinder->arch->fp]));
}

static bool has_called_vm(struct hotspot *vm, const struct frame *frame)
{
    const struct unwinder *unwinder = vm->runtime.unwinder;
    const struct anchor *anchor = anchor_above(vm, frame_sp(unwinder, frame));

    return anchor && anchor->fp == frame->values[unwinder->arch->fp];
}

struct interpreted_frame hotspot_interpreted_frame(struct hotspot *vm, const struct frame *frame)
{
    struct unwinder *unwinder = vm->runtime.unwinder;

    if (!(frame->usable & REGISTER_BIT(unwinder->arch->fp)) || is_between_frames(vm, frame))
        return (struct interpreted_frame){0};
    struct interpreted_frame result =
        interpreted_frame_at(vm, frame_sp(unwinder, frame), frame->values[unwinder->arch->fp]);
    if (!result.method || !result.method->bytecode_size)
        return result;

    /* The frame's copy of the bytecode pointer is brought up to date for a call to Java, which
     * keeps no register, or to the VM, which may change that copy. */
    unsigned number = vm->port->bytecode_register;
    if (!(frame->known & REGISTER_BIT(number)) || has_called_vm(vm, frame))
        return result;
    if (java_method_holds(result.method, frame->values[number]))
        result.bytecode_pointer = frame->values[number];
    else
        result.is_inferred = frame->interrupted;
    return result;
}

/* To deoptimise a frame, the VM makes its callee return to a handler, and saves the true pc. */
static uint64_t original_pc(struct hotspot *vm, const struct code_blob *blob, struct java_frame at)
{
    return at.pc == blob->deopt_handlers[0] || at.pc == blob->deopt_handlers[1]
               ? runtime_word(&vm->runtime, at.sp + (uint64_t)blob->original_pc_offset)
               : at.pc;
}

static struct java_frame caller_at_sp(const struct hotspot *vm, uint64_t sp)
{
    return (struct java_frame){hotspot_slot(vm, sp, -1), sp, hotspot_slot(vm, sp, -2)};
}

static struct java_frame caller_at_fp(const struct hotspot *vm, uint64_t fp)
{
    return caller_at_sp(vm, fp + (uint64_t)CALLER_SP_SLOT * WORD);
}

/* Could a call return to this frame? With a `depth`, a compiled one's callers are checked too. */
static bool is_sound(struct hotspot *vm, struct java_frame at, unsigned depth)
{
    struct unwinder *unwinder = vm->runtime.unwinder;

    at.pc &= unwinder->return_address_mask;
    if (is_in_interpreter(vm, at.pc))
        return interpreted_frame_at(vm, at.sp, at.fp).method;
    if (at.pc == vm->call_stub_return)
        return at.pc && at.fp > at.sp;
    const struct code_blob *blob = code_blob_at(vm, at.pc);
    if (!blob)
        return memory_is_executable(vm->map, at.pc) && site_at(unwinder, at.pc, false)->call;
    /* A stub need not have made a call: a virtual thread's frames return to one. */
    if (!blob->method)
        return !depth || site_at(unwinder, at.pc, false)->call;
    at.pc = original_pc(vm, blob, at);
    return (code_blob_record(vm, blob, at.pc).is_exact || site_at(unwinder, at.pc, false)->call) &&
           (!depth || is_sound(vm, caller_at_sp(vm, at.sp + blob->frame_size), depth - 1));
}

/* Makes it the caller, if it is sound. */
static bool try_caller(const struct step *step, struct java_frame at, enum inquest_trust trust)
{
    enum { DEPTH_FOR_INFERENCE = 2 };
    struct frame *caller = step->caller;

    if (at.sp < step->sp ||
        !is_sound(step->vm, at, trust == INQUEST_TRUST_CFI ? 0 : DEPTH_FOR_INFERENCE))
        return false;
    at.pc &= step->unwinder->return_address_mask;
    const struct code_blob *blob = code_blob_at(step->vm, at.pc);
    frame_init_with_sp_fp(step->unwinder, caller, trust, at.sp, at.fp);
    frame_set_pc(step->unwinder, caller,
                 blob && blob->method ? original_pc(step->vm, blob, at) : at.pc, false);
    return true;
}

static bool try_frame_pointer(const struct step *step, enum inquest_trust trust)
{
    return step->fp >= step->sp && try_caller(step, caller_at_fp(step->vm, step->fp), trust);
}

/* For code that has no frame of its own: dispatch stubs, adapters, and the entry of an interpreted
 * method. The last two move the stack pointer, and may hold the return address in a register. */
static bool try_frameless(const struct step *step)
{
    const struct hotspot_port *port = step->vm->port;
    const uint64_t *values = step->frame->values;
    bool is_pushed = step->unwinder->arch->link == REGISTER_NONE;
    uint64_t pcs[] = {is_pushed ? hotspot_slot(step->vm, step->sp, 0) : 0,
                      values[port->return_register],
                      /* The frame pointer may have been pushed already. */
                      is_pushed ? hotspot_slot(step->vm, step->sp, 1) : 0};
    uint64_t sps[] = {step->sp + (is_pushed ? WORD : 0), values[port->sender_sp_registers[0]],
                      values[port->sender_sp_registers[1]], step->sp + MAX_PUSHED};

    for (size_t i = 0; step->frame->interrupted && i < LENGTH(pcs); i++)
        for (size_t j = 0; j < LENGTH(sps); j++)
            if (try_caller(step, (struct java_frame){pcs[i], sps[j], step->fp},
                           INQUEST_TRUST_LINK_REGISTER))
                return true;
    return false;
}

/* On x86-64, an adapter that calls the VM keeps the place of its return address in a register. */
static bool try_adapter_in_call(const struct step *step)
{
    unsigned number = step->vm->port->sender_sp_registers[0];
    struct java_frame caller = caller_at_sp(step->vm, step->frame->values[number] + WORD);

    caller.fp = step->fp;
    return step->unwinder->arch->link == REGISTER_NONE &&
           step->frame->known & REGISTER_BIT(number) &&
           try_caller(step, caller, INQUEST_TRUST_LINK_REGISTER);
}

static bool step_from_stub(const struct step *step, const struct code_blob *blob)
{
    if (blob->is_adapter)
        return try_frameless(step) || try_adapter_in_call(step) ||
               try_frame_pointer(step, INQUEST_TRUST_FRAME_POINTER);
    if (step->frame->interrupted && frame_pointer_is_set_ahead(step->vm, step->frame))
        return try_frameless(step);
    return try_frameless(step) || try_frame_pointer(step, INQUEST_TRUST_FRAME_POINTER);
}

static bool step_from_interpreter(const struct step *step)
{
    struct interpreted_frame frame = hotspot_interpreted_frame(step->vm, step->frame);
    struct java_frame caller = caller_at_fp(step->vm, step->fp);

    /* An adapter may have made room for arguments below the caller's own frame. */
    caller.sp = hotspot_slot(step->vm, step->fp, SENDER_SP_SLOT);
    if (frame.method)
        return try_caller(step, caller,
                          frame.is_inferred ? INQUEST_TRUST_FRAME_POINTER : INQUEST_TRUST_CFI);
    return try_frameless(step) || try_caller(step, caller, INQUEST_TRUST_FRAME_POINTER);
}

static bool step_by_frame_size(const struct step *step, const struct code_blob *blob)
{
    const struct anchor *anchor =
        blob->method || step->frame->interrupted ? NULL : anchor_above(step->vm, step->sp);
    uint64_t sp = anchor && anchor->sp - step->sp <= MAX_PUSHED ? anchor->sp : step->sp;

    for (uint64_t pushed = 0; pushed <= MAX_PUSHED; pushed += WORD)
        if (try_caller(step, caller_at_sp(step->vm, sp + pushed + blob->frame_size),
                       pushed ? INQUEST_TRUST_CODE_ANALYSIS : INQUEST_TRUST_CFI))
            return true;
    return false;
}

static bool step_from_partial_frame(const struct step *step, const struct code_blob *blob)
{
    struct java_frame caller;

    if (blob->frame_size && step->frame->pc < blob->frame_complete)
        caller = caller_from_prologue(step->vm, blob, step->frame);
    else if (!caller_from_epilogue(step->vm, step->frame, &caller))
        return false;
    return try_caller(step, caller, INQUEST_TRUST_CFI);
}

static bool step_from_generated_code(const struct step *step, const struct code_blob *blob)
{
    if (step->frame->pc == step->vm->call_stub_return) {
        anchor_pass_call_stub(step->vm, step->fp);
        return try_frame_pointer(step, INQUEST_TRUST_CFI);
    }
    if (step->frame->interrupted && step_from_partial_frame(step, blob))
        return true;
    if (is_in_interpreter(step->vm, step->frame->pc))
        return step_from_interpreter(step);
    if (blob->frame_size && step_by_frame_size(step, blob))
        return true;
    /* Compiled code uses the frame pointer's register as any other. */
    return blob->method && blob->method->bytecode_size ? try_frameless(step)
                                                       : step_from_stub(step, blob);
}

/* Native code with no CFI, such as a JNI library whose file is gone, is left to the usual methods.
 * But where they would guess, or miss the Java frame that called it, the anchor gives that frame.
 */
static bool step_to_anchor(const struct step *step)
{
    struct hotspot *vm = step->vm;
    struct frame *caller = step->caller;

    if (vm->is_asking_unwinder || site_row(step->unwinder, step->frame->site, ROW_CFI)->row)
        return false;
    const struct anchor *found = anchor_above(vm, step->sp);
    if (!found)
        return false;
    struct anchor anchor = *found;

    vm->is_asking_unwinder = true;
    bool stays_native = frame_step(step->unwinder, step->frame, caller) > 0 &&
                        caller->trust != INQUEST_TRUST_SCAN && caller->site->module &&
                        frame_sp(step->unwinder, caller) < anchor.sp;
    vm->is_asking_unwinder = false;
    return stays_native || try_caller(step, (struct java_frame){anchor.pc, anchor.sp, anchor.fp},
                                      INQUEST_TRUST_FRAME_POINTER);
}

enum inquest_step hotspot_step(struct runtime *runtime, const struct frame *frame,
                               struct frame *caller)
{
    struct hotspot *vm = (struct hotspot *)runtime;
    struct unwinder *unwinder = runtime->unwinder;
    struct step step = {
        vm, unwinder, frame, frame_sp(unwinder, frame), frame->values[unwinder->arch->fp], caller};
    const struct code_blob *blob = code_blob_at(vm, frame->pc);

    return (blob ? step_from_generated_code(&step, blob) : step_to_anchor(&step))
               ? INQUEST_STEP_FRAME
               : INQUEST_STEP_NO_UNWIND_INFO;
}
