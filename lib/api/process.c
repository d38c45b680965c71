/* Opening a core, and what there is to say of the process as a whole. */
#include "lib/api/handles.h"
#include "lib/base/cleanup.h"
#include "lib/input/stream.h"
#include "lib/process/signals.h"

#include <fcntl.h>
#include <stdio.h>

static void describe(struct inquest_process *process)
{
    const struct snapshot *snapshot = &process->snapshot;
    const struct process_note *note = &snapshot->notes.process;
    const struct thread_note *first = snapshot->notes.threads;
    struct inquest_info *info = &process->info;

    *info = (struct inquest_info){
        .arch = snapshot->arch->notes->arch,
        .pid = note->pid,
        .uid = note->present ? note->uid : UINT32_MAX,
        .name = *note->name ? note->name : NULL,
        .executable = process->modules.program ? process->modules.program->info.path : NULL,
        .command_line = *note->arguments ? note->arguments : NULL,
        .signal = signal_describe(snapshot->crashed ? first->current_signal : 0, &first->signal),
        .thread_count = snapshot->notes.thread_count,
    };
    for (size_t i = 0; i < ID_SIZE; i++)
        snprintf(info->id + 2 * i, 3, "%02x", snapshot->id[i]);
}

static bool load(struct inquest_process *process, struct inquest_error *error)
{
    struct inquest_session *session = process->session;
    struct snapshot *snapshot = &process->snapshot;

    if (!snapshot_read_core(snapshot, &session->finder.options, error))
        return false;
    module_map_init(&process->modules, snapshot, &session->finder, &session->images);
    process->stacks = calloc(snapshot->notes.thread_count, sizeof(struct inquest_stack *));
    if (!process->stacks || !unwinder_init(&process->unwinder, &process->modules))
        return error_no_memory(error);
    describe(process);
    return true;
}

static struct inquest_process *open_input(struct inquest_session *session, int fd,
                                          const struct inquest_reader *reader,
                                          struct inquest_error *error)
{
    struct inquest_process *process = calloc(1, sizeof *process);

    if (!process) {
        error_no_memory(error);
        return NULL;
    }
    struct input *input = &process->snapshot.input;
    process->session = session;
    input->fd = -1;
    if ((reader ? input_init_reader(input, reader, error) : input_init_fd(input, fd, error)) &&
        load(process, error))
        return process;
    inquest_close(process);
    return NULL;
}

struct inquest_process *inquest_open_reader(struct inquest_session *session,
                                            const struct inquest_reader *reader,
                                            struct inquest_error *error)
{
    return open_input(session, -1, reader, error);
}

struct inquest_process *inquest_open_fd(struct inquest_session *session, int fd,
                                        struct inquest_error *error)
{
    return open_input(session, fd, NULL, error);
}

struct inquest_process *inquest_open(struct inquest_session *session, const char *path,
                                     struct inquest_error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (fd >= 0)
        return inquest_open_fd(session, fd, error);
    error_set(error, INQUEST_ERROR_SYSTEM, "cannot open it: %m");
    return NULL;
}

void inquest_close(struct inquest_process *process)
{
    if (!process)
        return;
    free(process->stacks);
    unwinder_deinit(&process->unwinder);
    module_map_deinit(&process->modules);
    snapshot_deinit(&process->snapshot);
    free(process);
}

const struct inquest_info *inquest_info(struct inquest_process *process)
{
    return &process->info;
}

size_t inquest_read_memory(struct inquest_process *process, uint64_t address, void *buffer,
                           size_t size)
{
    return memory_read(&process->modules, address, buffer, size);
}

const struct inquest_warning *inquest_warnings(struct inquest_process *process, size_t *count)
{
    struct snapshot *snapshot = &process->snapshot;
    struct warnings *warnings = &snapshot->warnings;
    const char *loss = snapshot->input.stream ? stream_loss(snapshot->input.stream) : NULL;

    if (loss)
        warnings_add(
            warnings, "page-dropped",
            "memory that the analysis needed had been dropped from the stream, because %s; "
            "analyse the core from a file",
            loss);
    ARRAY_FOR_EACH (module, &process->modules.modules) {
        if (!(*module)->image)
            continue;
        ARRAY_FOR_EACH (warning, &(*module)->image->warnings.list)
            warnings_add(warnings, warning->code, "%s", warning->message);
    }
    *count = warnings->list.count;
    return warnings->list.items;
}
