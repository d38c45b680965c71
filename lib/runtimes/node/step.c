/* Unwinds V8's generated and built-in code. That has no unwind tables, but every frame that it
 * builds is on the chain of frame pointers. */
#include "lib/runtimes/node/v8.h"

enum {
    RECORD_SIZE = 2 * V8_WORD, /* the caller's frame pointer, and the return address */
    /* A frame of no function has twice its type where a function's has the context. */
    ENTRY_MARKER = 2,
    CONSTRUCT_ENTRY_MARKER = 4,
    MAX_MARKER = 128,
    /* On aarch64, the frame that enters JavaScript saves these above its record. */
    ENTRY_SAVED_REGISTERS = 18 * V8_WORD,
    MAX_FRAME_SIZE = 16 << 20,
    MAX_PUSHED_WITHOUT_FRAME = 32 * V8_WORD,
    MAX_REMEMBERED_FRAMES = 1 << 20,
};

uint64_t v8_slot(const struct v8 *v8, const struct v8_frame *frame, enum v8_slot slot)
{
    uint64_t depth = (uint64_t)slot * V8_WORD;
    return frame->fp >= frame->sp + depth ? runtime_word(&v8->runtime, frame->fp - depth) : 0;
}

uint64_t v8_frame_function(const struct v8 *v8, const struct v8_frame *frame)
{
    return v8_is_object(v8_slot(v8, frame, V8_SLOT_CONTEXT))
               ? v8_shared_info(v8, v8_slot(v8, frame, V8_SLOT_CLOSURE))
               : 0;
}

bool v8_frame_runs(const struct v8 *v8, const struct v8_frame *frame, const struct v8_code *code)
{
    uint64_t shared = code->tier ? v8_frame_function(v8, frame) : 0;

    if (code->tier == V8_BASELINE)
        return shared && v8_slot(v8, frame, V8_SLOT_BYTECODE) == code->data;
    return shared && (!code->shared || code->shared == shared);
}

/* Code that has built no frame may share its caller's stack pointer. */
static uint64_t frame_key(uint64_t pc, uint64_t sp)
{
    return sp ^ (pc << 44 | pc >> 20);
}

const struct v8_frame *v8_stepped_frame(const struct v8 *v8, const struct inquest_frame *frame)
{
    const struct v8_frame *stepped = table_get(&v8->frames, frame_key(frame->pc, frame->sp));
    return stepped && stepped->sp == frame->sp ? stepped : NULL;
}

static void remember(struct v8 *v8, uint64_t pc, struct v8_frame frame)
{
    uint64_t key = frame_key(pc, frame.sp);

    if (v8->frames.count < MAX_REMEMBERED_FRAMES && !table_get(&v8->frames, key)) {
        void *copy = arena_copy(&v8->runtime.unwinder->arena, &frame, sizeof frame);
        if (copy)
            table_put(&v8->frames, key, copy);
    }
}

static bool may_be_v8_code(const struct v8 *v8, struct site *site)
{
    if (!site->module)
        return site->executable;
    return site->module->original == v8->module ||
           (site->module == v8->module &&
            site_row(v8->runtime.unwinder, site, ROW_CFI)->status <= 0);
}

static bool set_caller(struct unwinder *unwinder, struct frame *caller, uint64_t pc,
                       struct v8_frame registers, enum inquest_trust trust)
{
    frame_init_with_sp_fp(unwinder, caller, trust, registers.sp, registers.fp);
    frame_set_pc(unwinder, caller, pc, false);
    return caller->site->executable;
}

/* Could the code that built `built` have made a call that returns to `pc`? */
static bool is_return_into(struct v8 *v8, const struct v8_frame *built, uint64_t pc,
                           bool allow_built_in, struct frame *caller)
{
    struct unwinder *unwinder = v8->runtime.unwinder;

    if (!memory_is_executable(unwinder->map, pc & unwinder->return_address_mask) ||
        !set_caller(unwinder, caller, pc, *built, INQUEST_TRUST_CODE_ANALYSIS) ||
        !caller->site->call || !may_be_v8_code(v8, caller->site))
        return false;
    const struct v8_code *code = v8_code_at(v8, caller->pc - 1);
    return code->tier ? v8_frame_runs(v8, built, code) : allow_built_in;
}

/* A function's prologue and epilogue run on its caller's frame, and so do many built-ins. The
 * return address is then in the link register, or near the top of the stack. */
static bool step_without_frame(struct v8 *v8, const struct frame *frame, struct v8_frame built,
                               struct frame *caller)
{
    const struct arch *arch = v8->runtime.unwinder->arch;
    const struct v8_code *code = v8_code_at(v8, frame->pc);
    uint64_t top = built.sp;

    if (code->tier ? v8_frame_runs(v8, &built, code) ||
                         built.fp - built.sp <= (uint64_t)V8_SLOT_CLOSURE * V8_WORD
                   : !v8_script(v8, v8_frame_function(v8, &built)))
        return false;
    if (arch->link != REGISTER_NONE && frame->usable & REGISTER_BIT(arch->link) &&
        is_return_into(v8, &built, frame->values[arch->link], code->tier, caller))
        return true;
    while (built.sp < built.fp && built.sp - top < MAX_PUSHED_WITHOUT_FRAME) {
        uint64_t word = runtime_word(&v8->runtime, built.sp);
        built.sp += V8_WORD;
        if (is_return_into(v8, &built, word, code->tier, caller))
            return true;
    }
    return false;
}

static bool step_by_record(struct v8 *v8, bool is_interrupted, struct v8_frame built,
                           struct frame *caller)
{
    struct unwinder *unwinder = v8->runtime.unwinder;
    uint64_t marker = v8_slot(v8, &built, V8_SLOT_CONTEXT);
    struct v8_frame outer = {built.fp + RECORD_SIZE, runtime_word(&v8->runtime, built.fp)};

    if (!v8_is_object(marker) &&
        (marker % 2 || marker > MAX_MARKER || (!marker && !is_interrupted)))
        return false;
    if (unwinder->arch == &arch_aarch64 &&
        (marker == ENTRY_MARKER || marker == CONSTRUCT_ENTRY_MARKER))
        outer.sp += ENTRY_SAVED_REGISTERS;
    return set_caller(unwinder, caller, runtime_word(&v8->runtime, built.fp + V8_WORD), outer,
                      is_interrupted ? INQUEST_TRUST_FRAME_POINTER : INQUEST_TRUST_CFI);
}

enum inquest_step v8_step(struct runtime *runtime, const struct frame *frame, struct frame *caller)
{
    struct v8 *v8 = (struct v8 *)runtime;
    const struct arch *arch = runtime->unwinder->arch;
    struct v8_frame built = {frame->values[arch->sp], frame->values[arch->fp]};

    if (!may_be_v8_code(v8, frame->site) || !(frame->usable & REGISTER_BIT(arch->fp)) ||
        built.fp - built.sp > MAX_FRAME_SIZE || built.fp % V8_WORD)
        return INQUEST_STEP_NO_UNWIND_INFO;
    if (frame->interrupted && step_without_frame(v8, frame, built, caller))
        built.fp = 0;
    else if (!step_by_record(v8, frame->interrupted, built, caller))
        return INQUEST_STEP_NO_UNWIND_INFO;
    remember(v8, frame->pc, built);
    return INQUEST_STEP_FRAME;
}
