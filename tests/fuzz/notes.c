/* Input: an architecture, then the contents of a PT_NOTE. */
#include "tests/fuzz/fuzz.h"

static void read_registers(const struct arch *arch, const struct thread_note *thread)
{
    uint64_t values[REGISTER_COUNT] = {0}, pc;

    arch_read_registers(arch, &arch->thread_map, thread->general, values, &pc);
    if (arch->more_registers)
        arch->more_registers(thread, values);
    if (arch->authentication_bits)
        arch->authentication_bits(thread, pc);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    const struct arch *arch = fuzz_take_arch(&input);
    struct notes notes = {.layout = arch->notes, .keep_all_registers = true};
    struct note note;

    while (note_next(&input, 4, &note))
        assert(notes_add(&notes, &note) == NOTES_OK);
    for (size_t i = 0; i < notes.thread_count; i++)
        read_registers(arch, &notes.threads[i]);
    for (size_t i = 0; i < notes.file_count; i++) {
        assert(notes.files[i].start < notes.files[i].end && strlen(notes.files[i].path) < size);
        assert(!i || notes.files[i - 1].start <= notes.files[i].start);
    }
    notes_deinit(&notes);
    return 0;
}
