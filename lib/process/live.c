#include "lib/process/live.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/text.h"
#include "lib/process/foreign.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/uio.h>

enum { MAX_SET_SIZE = 4096 };

static size_t read_proc(pid_t pid, const char *name, void *buffer, size_t size)
{
    AUTO_CLOSE int fd = open(proc_path(pid, name).text, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? 0 : read_at(fd, buffer, size, 0);
}

static bool fail_as_unreadable(struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read the process: %m");
}

const struct arch *live_arch(pid_t pid, struct elf_header *header, struct inquest_error *error)
{
    uint8_t head[sizeof(Elf64_Ehdr)];

    if (!elf_header_parse(head, read_proc(pid, "exe", head, sizeof head), header)) {
        fail_as_unreadable(error);
        return NULL;
    }
    const struct arch *arch = arch_for(header->machine, header->format);
    header->type = ET_CORE;
    if (!arch)
        foreign_header(header, error);
    return arch;
}

static bool add_note(struct snapshot *snapshot, const char *owner, uint32_t type, const void *body,
                     size_t size)
{
    struct byte_format format = snapshot->header.format;
    struct note note = {bytes_over(owner, strlen(owner), format), type,
                        bytes_over(body, size, format)};

    return notes_add(&snapshot->notes, &note) == NOTES_OK;
}

static size_t read_set(pid_t tid, uint32_t type, void *buffer)
{
    struct iovec vector = {buffer, MAX_SET_SIZE};
    return ptrace(PTRACE_GETREGSET, tid, (unsigned long)type, &vector) == 0 ? vector.iov_len : 0;
}

static bool add_thread(struct snapshot *snapshot, pid_t tid, bool is_nested,
                       struct inquest_error *error)
{
    static const uint8_t blank[2 * GENERAL_REGISTERS_MAX_SIZE];
    struct notes *notes = &snapshot->notes;
    uint64_t buffer[MAX_SET_SIZE / sizeof(uint64_t)] = {0};

    /* A thread that has been killed meanwhile is left out. */
    if (!snapshot->is_running && !read_set(tid, NT_PRSTATUS, buffer))
        return errno == ESRCH || fail_as_unreadable(error);
    if (!add_note(snapshot, "CORE", NT_PRSTATUS, blank, sizeof blank))
        return error_no_memory(error);
    struct thread_note *thread = &notes->threads[notes->thread_count - 1];
    thread->tid = is_nested ? proc_status(tid).own_tid : tid;
    proc_name(tid, thread->name);
    memcpy(thread->general, buffer, notes->layout->general_size);
    for (const struct register_set *set = notes->layout->sets; set->owner && !snapshot->is_running;
         set++)
        if ((set->needed_for_unwinding || notes->keep_all_registers) &&
            !add_note(snapshot, set->owner, set->type, buffer, read_set(tid, set->type, buffer)))
            return error_no_memory(error);
    return true;
}

/* The kernel gives the siginfo in our own form, even for a 32-bit process. */
static void add_signal(struct snapshot *snapshot, pid_t tid)
{
    struct byte_format ours = {sizeof(void *), snapshot->header.format.big_endian};
    struct thread_note *thread = snapshot->notes.threads;
    siginfo_t info;

    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0)
        return;
    thread->signal = signal_note_parse(bytes_over(&info, sizeof info, ours));
    thread->current_signal = thread->signal.number;
    snapshot->crashed = true;
}

static void add_process(struct snapshot *snapshot, pid_t pid, pid_t tid,
                        const struct proc_status *status)
{
    struct process_note *process = &snapshot->notes.process;
    size_t length = read_proc(tid, "cmdline", process->arguments, sizeof process->arguments - 2);

    for (size_t i = 0; i + 1 < length; i++)
        if (!process->arguments[i])
            process->arguments[i] = ' ';
    proc_name(pid, process->name);
    process->pid = status->own_tgid;
    process->uid = status->uids[ID_REAL];
    process->present = status->tgid;
}

/* The two halves of an NT_FILE note, as they grow. */
struct file_list {
    FILE *entries, *paths;
    uint64_t count;
};

static void put_word(const struct snapshot *snapshot, FILE *out, uint64_t value)
{
    uint8_t bytes[8];

    bytes_encode(bytes, snapshot->header.format.word_size, snapshot->header.format, value);
    fwrite(bytes, snapshot->header.format.word_size, 1, out);
}

/* Reading a device's memory could act on it. */
static bool is_device(const char *path)
{
    return text_starts_with(path, "/dev/") && !text_starts_with(path, "/dev/zero") &&
           !text_starts_with(path, "/dev/shm/");
}

static bool add_mapping(struct snapshot *snapshot, const struct mapping *mapping,
                        struct file_list *files)
{
    uint64_t start = mapping->start, size = mapping->end - start;
    bool readable = mapping->flags & PF_R && !is_device(mapping->path);

    if (*mapping->path) {
        put_word(snapshot, files->entries, start);
        put_word(snapshot, files->entries, mapping->end);
        put_word(snapshot, files->entries, mapping->offset / snapshot->page_size);
        fwrite(mapping->path, 1, strlen(mapping->path) + 1, files->paths);
        files->count++;
    }
    return address_space_add(
        &snapshot->space,
        &(struct elf_segment){PT_LOAD, mapping->flags, start, start, 0, readable ? size : 0, size});
}

static bool add_mappings(struct snapshot *snapshot, FILE *maps)
{
    AUTO_FREE char *note = NULL, *paths = NULL, *line = NULL;
    size_t note_size, paths_size, capacity = 0;
    struct file_list files = {open_memstream(&note, &note_size),
                              open_memstream(&paths, &paths_size)};
    struct mapping mapping;
    bool ok = files.entries && files.paths;

    if (ok) {
        put_word(snapshot, files.entries, 0);
        put_word(snapshot, files.entries, snapshot->page_size);
    }
    while (ok && getline(&line, &capacity, maps) > 0)
        ok = !maps_next(&(const char *){line}, &mapping) || add_mapping(snapshot, &mapping, &files);
    if (files.paths && fclose(files.paths) == 0 && ok)
        fwrite(paths, 1, paths_size, files.entries);
    if (!files.entries || fclose(files.entries) != 0 || !ok)
        return false;
    bytes_encode((uint8_t *)note, snapshot->header.format.word_size, snapshot->header.format,
                 files.count);
    return add_note(snapshot, "CORE", NT_FILE, note, note_size) &&
           address_space_seal(&snapshot->space);
}

static bool add_memory(struct snapshot *snapshot, pid_t tid, struct inquest_error *error)
{
    uint8_t auxv[MAX_SET_SIZE];
    AUTO_FILE FILE *maps = proc_open(tid, "maps");

    if (!maps)
        return fail_as_unreadable(error);
    if (!add_note(snapshot, "CORE", NT_AUXV, auxv, read_proc(tid, "auxv", auxv, sizeof auxv)) ||
        !add_mappings(snapshot, maps))
        return error_no_memory(error);
    snapshot->input.fd = open(proc_path(tid, "mem").text, O_RDONLY | O_CLOEXEC);
    snapshot->input.size = UINT64_MAX;
    return snapshot->input.fd >= 0 || fail_as_unreadable(error);
}

bool snapshot_read_live(struct snapshot *snapshot, const struct stopped_process *process,
                        struct inquest_error *error)
{
    if (!process->thread_count)
        return error_set(error, INQUEST_ERROR_SYSTEM, "none of its threads would stop");

    /* /proc is read through a stopped thread, since an exited leader has empty entries. */
    pid_t tid = process->threads[0];
    struct proc_status status = proc_status(tid);

    const struct arch *arch = live_arch(tid, &snapshot->header, error);
    if (!arch)
        return false;
    snapshot->is_running = process->is_running;
    snapshot_set_arch(snapshot, arch);
    snapshot->notes.keep_all_registers = process->all_registers;
    snapshot->page_size = (uint64_t)getpagesize();
    for (size_t i = 0; i < process->thread_count; i++)
        if (!add_thread(snapshot, process->threads[i], status.own_tgid != status.tgid, error))
            return false;
    if (!snapshot->notes.thread_count)
        return error_set(error, INQUEST_ERROR_SYSTEM, "it has exited");
    if (process->signal_pending)
        add_signal(snapshot, tid);
    add_process(snapshot, process->pid, tid, &status);
    return add_memory(snapshot, tid, error) &&
           (getrandom(snapshot->id, sizeof snapshot->id, 0) == sizeof snapshot->id ||
            fail_as_unreadable(error));
}
