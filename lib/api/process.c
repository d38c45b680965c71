/* Opening a core, and what there is to say of the process as a whole. */
#include "lib/api/handles.h"
#include "lib/base/cleanup.h"
#include "lib/input/memory_copy.h"
#include "lib/input/stream.h"
#include "lib/process/live.h"
#include "lib/process/signals.h"
#include "lib/runtimes/runtimes.h"

#include <fcntl.h>

static void fill_info(struct inquest_process *process)
{
    const struct snapshot *snapshot = &process->snapshot;
    const struct process_note *note = &snapshot->notes.process;
    const struct thread_note *first = snapshot->notes.threads;
    struct inquest_info *info = &process->info;

    *info = (struct inquest_info){
        .arch = snapshot->arch->notes->arch,
        .big_endian = snapshot->space.format.big_endian,
        .pid = note->pid,
        .uid = note->present ? note->uid : UINT32_MAX,
        .name = *note->name ? note->name : NULL,
        .executable = process->modules.program ? process->modules.program->info.path : NULL,
        .command_line = *note->arguments ? note->arguments : NULL,
        .signal = signal_describe(snapshot->crashed ? first->current_signal : 0, &first->signal),
        .thread_count = snapshot->notes.thread_count,
    };
    bytes_to_hex(snapshot->id, ID_SIZE, info->id);
}

struct inquest_process *process_create(struct inquest_session *session)
{
    struct inquest_process *process = calloc(1, sizeof *process);

    if (!process) {
        shortage_note();
        return NULL;
    }
    process->session = session;
    process->snapshot.input.fd = -1;
    return process;
}

/* Sets up all that follows from the snapshot. If `has_snapshot` is false, or that fails, it closes
 * the process, which may be NULL. */
static struct inquest_process *process_finish(struct inquest_process *process, bool has_snapshot,
                                              struct inquest_error *error)
{
    if (has_snapshot) {
        struct inquest_session *session = process->session;
        module_map_init(&process->modules, &process->snapshot, &session->finder, &session->images);
        if (unwinder_init(&process->unwinder, &process->modules) &&
            frame_model_init(&process->frames, &process->unwinder) && !shortage_check()) {
            process->unwinder.find_runtimes = runtimes_find;
            fill_info(process);
            return process;
        }
    }
    if (has_snapshot || shortage_check())
        error_no_memory(error);
    inquest_close(process);
    return NULL;
}

/* Reads from `reader`, or if that is NULL from `fd`. */
static struct inquest_process *open_core(struct inquest_session *session,
                                         const struct inquest_reader *reader, int fd,
                                         struct inquest_error *error)
{
    ENTER_SESSION(session);
    struct inquest_process *process = process_create(session);
    bool has_snapshot =
        process &&
        (reader ? input_init_reader(&process->snapshot.input, reader, error)
                : input_init_fd(&process->snapshot.input, fd, error)) &&
        snapshot_read_core(&process->snapshot, &session->finder.options, runtimes_hint_heap, error);

    return process_finish(process, has_snapshot, error);
}

static struct inquest_process *open_live(struct inquest_session *session,
                                         const struct stopped_process *live,
                                         struct inquest_error *error)
{
    ENTER_SESSION(session);
    struct inquest_process *process = process_create(session);

    return process_finish(process, process && snapshot_read_live(&process->snapshot, live, error),
                          error);
}

struct inquest_process *inquest_open_reader(struct inquest_session *session,
                                            const struct inquest_reader *reader,
                                            struct inquest_error *error)
{
    return open_core(session, reader, -1, error);
}

struct inquest_process *inquest_open_fd(struct inquest_session *session, int fd,
                                        struct inquest_error *error)
{
    return open_core(session, NULL, fd, error);
}

struct inquest_process *inquest_open_stopped(struct inquest_session *session, pid_t pid,
                                             const pid_t *threads, size_t thread_count,
                                             bool signal_pending, struct inquest_error *error)
{
    struct stopped_process stopped = {pid, threads, thread_count, signal_pending,
                                      session->finder.options.all_registers};

    return open_live(session, &stopped, error);
}

struct inquest_process *inquest_open_running(struct inquest_session *session, pid_t pid, pid_t tid,
                                             struct inquest_error *error)
{
    return open_live(session, &(struct stopped_process){pid, &tid, 1, .is_running = true}, error);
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
    frame_model_deinit(&process->frames);
    unwinder_deinit(&process->unwinder);
    module_map_deinit(&process->modules);
    snapshot_deinit(&process->snapshot);
    free(process);
}

const struct inquest_info *inquest_info(struct inquest_process *process)
{
    return &process->info;
}

bool inquest_is_privileged(struct inquest_process *process)
{
    return process->snapshot.notes.auxv[AT_SECURE];
}

const char *inquest_apport_field(struct inquest_process *process, const char *key)
{
    const struct stream *stream = process->snapshot.input.stream;

    return stream ? stream_apport_field(stream, key) : NULL;
}

size_t inquest_read_memory(struct inquest_process *process, uint64_t address, void *buffer,
                           size_t size)
{
    ENTER_SESSION(process->session);
    return memory_read(&process->modules, address, buffer, size);
}

const struct inquest_warning *inquest_warnings(struct inquest_process *process, size_t *count)
{
    static const struct inquest_warning shortage = {
        "out-of-memory", "memory ran out, so the analysis is incomplete"};
    ENTER_SESSION(process->session);
    struct snapshot *snapshot = &process->snapshot;
    struct warnings *warnings = &snapshot->warnings;
    const char *loss = snapshot->input.stream ? stream_loss(snapshot->input.stream) : NULL;

    if (loss)
        warnings_add(
            warnings, "page-dropped",
            "memory that the analysis needed had been dropped from the stream, because %s; "
            "analyse the core from a file",
            loss);
    if (snapshot->input.copy && snapshot->input.copy->has_missed)
        warnings_add(warnings, "page-dropped",
                     "the process was too large to copy whole, and the analysis needed memory that "
                     "had been left out; its core would have that");
    ARRAY_FOR_EACH (module, &process->modules.modules) {
        if (!(*module)->image)
            continue;
        WARN_ABOUT(warnings, &(*module)->info);
        ARRAY_FOR_EACH (warning, &(*module)->image->warnings.list)
            warnings_add(warnings, warning->code, "%s", warning->message);
    }
    if (shortage_check()) {
        *count = 1;
        return &shortage;
    }
    *count = warnings->list.count;
    return warnings->list.items;
}
