/* The fault of a crash that is known only from a stored report. The record becomes a process that
 * has registers and modules, but no memory beyond what its files hold. */
#include "lib/api/handles.h"
#include "lib/base/cleanup.h"
#include "lib/fault/fault.h"
#include "lib/modules/discovery.h"
#include "lib/unwind/recorded_walk.h"

enum { SMALLEST_PAGE = 4096, SIGNAL_COUNT = 32 };

static struct inquest_signal signal_of(const struct inquest_record *record)
{
    const struct inquest_fault *fault = record->fault;
    struct inquest_signal signal = record->signal;

    signal.number = 0;
    for (int number = 1; signal.name && number < SIGNAL_COUNT; number++)
        if (strcmp(signal_describe(number, &(struct signal_note){0}).name, signal.name) == 0)
            signal.number = number;
    /* The address that was worked out from the instruction is more exact than the signal's. */
    if (fault && fault->has_address && strcmp(fault->access, "call") != 0) {
        signal.has_address = true;
        signal.address = fault->address;
    }
    return signal;
}

static bool fill_snapshot(struct snapshot *snapshot, const struct inquest_record *record,
                          const struct inquest_signal *signal)
{
    const struct arch *arch = arch_named(record->arch, record->big_endian);
    struct thread_note *thread = snapshot->notes.threads = calloc(1, sizeof *thread);

    if (!arch || !thread)
        return false;
    snapshot_set_arch(snapshot, arch);
    snapshot->notes.thread_count = 1;
    snapshot->page_size = SMALLEST_PAGE;
    snapshot->crashed = true;
    /* The unwinder asks whether it was the fetch of an instruction that faulted. */
    thread->current_signal = signal->number;
    if (signal->has_address)
        thread->signal = (struct signal_note){signal->number, 1, signal->address};
    return record_read_registers(record, arch->notes, thread->general);
}

static bool holds_a_frame(const struct inquest_record *record, const struct inquest_module *module)
{
    for (size_t i = 0; i < record->frame_count; i++)
        if (record->frames[i].pc >= module->start && record->frames[i].pc < module->end)
            return true;
    return false;
}

static void add_module(struct inquest_process *process, const struct inquest_record *record,
                       const struct inquest_module *recorded)
{
    struct inquest_place place = {recorded->path, recorded->build_id};
    struct module *module = module_create(&process->modules);
    struct code_place start;

    if (!module)
        return;
    module->info = *recorded;
    module->sought = true;
    if (place.build_id && holds_a_frame(record, recorded) &&
        session_find_code(process->session, &place, &start) && start.image->binary) {
        const struct elf_layout *layout = &start.image->binary->layout;
        if (arch_for(layout->header.machine, layout->header.format) == process->snapshot.arch) {
            module->image = start.image;
            module->layout = *layout;
            module->bias = recorded->start - start.address;
            module->bias_known = true;
        }
    }
    module_map_add(&process->modules, module);
}

static bool is_same_fault(const struct inquest_fault *found, const struct inquest_fault *recorded)
{
    return strcmp(found->access, recorded->access) == 0 &&
           (!recorded->has_address || found->address == recorded->address) &&
           (!recorded->operand || strcmp(found->operand ?: "", recorded->operand) == 0);
}

static void cleanup_process(struct inquest_process **process)
{
    inquest_close(*process);
}

void inquest_explain_record(struct inquest_session *session, const struct inquest_record *record,
                            void (*visit)(void *context, const struct inquest_fault *fault,
                                          const char *summary))
{
    ENTER_SESSION(session);
    CLEANUP(cleanup_process) struct inquest_process *process = process_create(session);
    struct inquest_signal signal = signal_of(record);

    if (!process || !record->frame_count || !fill_snapshot(&process->snapshot, record, &signal))
        return;
    process->modules = (struct module_map){
        .snapshot = &process->snapshot, .finder = &session->finder, .images = &session->images};
    for (size_t i = 0; i < record->module_count; i++)
        add_module(process, record, &record->modules[i]);
    if (!unwinder_init(&process->unwinder, &process->modules) ||
        !recorded_walk_install(&process->unwinder, record->frames, record->frame_count) ||
        !frame_model_init(&process->frames, &process->unwinder))
        return;

    const struct thread_frames *thread = frame_model_thread(&process->frames, 0);
    if (!thread || thread->stack->frames->pc != record->frames->pc)
        return;
    const struct inquest_fault *found =
        fault_explain(&(struct fault_scene){&process->frames, 0, &signal, thread->stack->frames,
                                            record->fault ? record->fault->operand : NULL},
                      true);
    if (!found || (record->fault && !is_same_fault(found, record->fault)))
        return;
    struct inquest_fault fault = *found;
    if (record->fault)
        fault.address_kind = record->fault->address_kind;
    const char *summary = fault_summary(&fault, record->summary, &process->unwinder.arena);
    if (summary && !shortage_check())
        visit(record->context, &fault, summary);
}
