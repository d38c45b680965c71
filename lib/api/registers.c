/* A thread's registers by name: as a report gives them, and back from a stored report. */
#include "lib/api/handles.h"

#include <stdio.h>

static unsigned run_length(const struct register_run *run)
{
    return run->count ?: 1;
}

/* Has its name and size, but no value yet. */
static struct inquest_register register_of_run(const struct register_run *run, unsigned index)
{
    struct inquest_register reg = {.size = run->size};

    if (run->count)
        snprintf(reg.name, sizeof reg.name, "%s%u", run->name, run->first + index);
    else
        memccpy(reg.name, run->name, '\0', sizeof reg.name - 1);
    return reg;
}

static void visit_runs(const struct register_run *run, const uint8_t *bytes, bool big_endian,
                       void (*visit)(void *context, const struct inquest_register *reg),
                       void *context)
{
    for (; run->name; run++)
        for (unsigned i = 0; i < run_length(run); i++) {
            struct inquest_register reg = register_of_run(run, i);
            const uint8_t *value = bytes + run->offset + (size_t)i * run->size;
            for (size_t j = 0; j < run->size; j++)
                reg.bytes[j] = value[big_endian ? j : run->size - 1 - j];
            visit(context, &reg);
        }
}

void inquest_each_register(struct inquest_process *process, size_t thread,
                           void (*visit)(void *context, const struct inquest_register *reg),
                           void *context)
{
    const struct notes *notes = &process->snapshot.notes;
    const struct thread_note *note = &notes->threads[thread];
    bool big_endian = notes->layout->format.big_endian;
    bool wants_all = notes->keep_all_registers && !process->session->keeps_registers_for_values;

    visit_runs(notes->layout->general, note->general, big_endian, visit, context);
    for (const struct register_note *set = note->sets; set && wants_all; set = set->next)
        visit_runs(set->set->registers, set->bytes, big_endian, visit, context);
}

bool record_read_registers(const struct inquest_record *record, const struct note_layout *layout,
                           uint8_t *general)
{
    for (const struct register_run *run = layout->general; run->name; run++)
        for (unsigned i = 0; i < run_length(run); i++) {
            uint64_t value;
            if (!record->read_register(record->context, register_of_run(run, i).name, &value))
                return false;
            bytes_encode(general + run->offset + (size_t)i * run->size, run->size, layout->format,
                         value);
        }
    return true;
}
