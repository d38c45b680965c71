#include "lib/frames/float_registers.h"

#include <sys/param.h>

const struct float_run *float_run_find(const struct float_run *run, unsigned number)
{
    while (run->count && number - run->first >= run->count)
        run++;
    return run->count ? run : NULL;
}

static size_t offset_in_run(const struct float_run *run, unsigned number)
{
    return (size_t)(number - run->first) * run->stride;
}

void float_register_read(const struct arch *arch, const struct thread_note *thread, unsigned number,
                         struct inquest_value *value)
{
    const struct float_run *run = float_run_find(arch->float_runs, number);
    const uint8_t *note = NULL;

    while (run && !(note = thread_note_set(thread, run->note_type)))
        run = float_run_find(run + 1, number);
    *value = (struct inquest_value){run ? run->size : 0};
    if (run)
        memcpy(value->bytes, note + run->note_offset + offset_in_run(run, number), run->size);
}

static void read_saved(struct unwinder *unwinder, uint64_t address, uint8_t size,
                       struct inquest_value *value)
{
    value->size =
        address_space_read(unwinder->space, address, value->bytes, size) == size ? size : 0;
}

static void read_signal_frame(struct unwinder *unwinder, const struct frame *trampoline,
                              const struct float_run *run, unsigned number,
                              struct inquest_value *value)
{
    uint64_t base = frame_sp(unwinder, trampoline) + trampoline->signal->registers;

    if (run->signal_pointer
            ? address_space_word(unwinder->space, base + run->signal_pointer, &base) && base
            : run->signal_offset)
        read_saved(unwinder, base + run->signal_offset + offset_in_run(run, number), run->size,
                   value);
}

void float_register_step(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, unsigned number, struct inquest_value *value)
{
    const struct float_run *run = float_run_find(unwinder->arch->float_runs, number);
    uint8_t size_in_callee = value->size;
    uint64_t address;

    value->size = 0;
    if (run && frame->signal && caller->trust == INQUEST_TRUST_SIGNAL_FRAME)
        return read_signal_frame(unwinder, frame, run, number, value);
    /* Only CFI says what a function has done with these registers. */
    if (!run || !(run->preserved >> (number - run->first) & 1) ||
        caller->trust != INQUEST_TRUST_CFI)
        return;
    enum saved_place place = frame_find_saved(unwinder, frame, number, &address);
    if (place == SAVED_IN_MEMORY)
        read_saved(unwinder, address, run->preserved_size, value);
    else if (place == SAVED_UNTOUCHED)
        value->size = MIN(size_in_callee, run->preserved_size);
}
