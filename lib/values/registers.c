/* Values in registers, which may hold them in a wider form than memory does. */
#include "lib/frames/float_registers.h"
#include "lib/frames/state.h"
#include "lib/values/floats.h"
#include "lib/values/frame.h"

/* Following a register takes a run of the CFI for each frame on the way. */
enum { MAX_FOLDED_FRAMES_FOLLOWED = 1000 };

static bool is_interrupted(const struct inquest_frame *machine)
{
    return machine->trust == INQUEST_TRUST_CONTEXT || machine->trust == INQUEST_TRUST_SIGNAL_FRAME;
}

/* The frame that has the register's value; NULL if none has, or it is too far to follow. */
static const struct inquest_named_frame *frame_with(const struct value_frame *frame,
                                                    const struct float_run *run, unsigned number)
{
    const struct thread_frames *thread = &frame->model->threads[frame->named->thread];
    const struct inquest_named_frame *named = frame->named;

    if (named->kind == INQUEST_FRAME_TAIL_CALL)
        return NULL;
    if (is_interrupted(named->machine))
        return named;
    if (thread->stack->folded > MAX_FOLDED_FRAMES_FOLLOWED &&
        named->machine >= thread->stack->frames + thread->stack->fold_at)
        return NULL;
    if (run->preserved >> (number - run->first) & 1)
        return named;
    /* gcc has said that no callee changes the register, so the interrupted frame still has it. */
    while (frame->original && named > thread->named)
        if (is_interrupted((--named)->machine))
            return named;
    return NULL;
}

static bool read_float_register(const struct value_frame *frame, const struct float_run *run,
                                unsigned number, bool is_float, uint8_t *bytes, size_t size)
{
    struct byte_format format = value_frame_format(frame);
    const struct inquest_named_frame *holder = frame_with(frame, run, number);
    struct inquest_value value;

    if (!holder || !frame_state_register(frame->model, holder, number, &value))
        return false;
    const uint8_t *scalar = value.bytes + (size <= 8 ? run->scalar_offset : 0);
    if (is_float && run->holds_floats_as && size < float_format_size(run->holds_floats_as))
        return float_narrow(run->holds_floats_as, scalar, format, bytes, size);
    /* In memory, an x87 number is padded. */
    if (run->holds_floats_as == FLOAT_X87 && size <= 16)
        value.size = 16;
    if (scalar + size > value.bytes + value.size)
        return false;
    memcpy(bytes, scalar, size);
    return true;
}

bool value_frame_register(const struct value_frame *frame, uint64_t number, bool is_float,
                          uint8_t *bytes, size_t size)
{
    const struct arch *arch = frame->arch;
    struct byte_format format = value_frame_format(frame);
    uint64_t half = number - arch->first_half_register, word;
    uint8_t whole[8];

    if (number > UINT16_MAX)
        return false;
    if (arch->first_half_register && half < 32) {
        bool is_read = size <= 4 + 4 * !(half % 2) &&
                       value_frame_register(frame, arch->float_runs->first + half / 2, false, whole,
                                            sizeof whole);
        return is_read && memcpy(bytes, whole + 4 * (half % 2), size);
    }
    const struct float_run *run = float_run_find(arch->float_runs, (unsigned)number);
    if (run)
        return read_float_register(frame, run, (unsigned)number, is_float, bytes, size);
    if (size > format.word_size || !value_frame_word(frame, number, &word))
        return false;
    bytes_encode(bytes, size, format, word);
    return true;
}
