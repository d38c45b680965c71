#include "cmd/run/tracees.h"

#include "lib/base/cleanup.h"
#include "lib/process/proc.h"

#include <string.h>
#include <unistd.h>

struct tracee *tracee_for(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = table_get(&tracees->by_tid, (uint64_t)tid);

    if (tracee)
        return tracee;
    tracee = ARENA_NEW(&tracees->arena, struct tracee);
    if (!tracee || !table_put(&tracees->by_tid, (uint64_t)tid, tracee))
        tracee = &tracees->spare;
    *tracee = (struct tracee){0};
    return tracee;
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

pid_list tracees_list_processes(const struct tracees *tracees)
{
    const struct table *table = &tracees->by_tid;
    pid_list processes = {0};

    for (size_t i = 0; i < table->capacity; i++) {
        const struct tracee *tracee = table->slots[i].value;
        pid_t pid = (pid_t)table->slots[i].key;
        if (!tracee || tracee->state == TRACEE_GONE || tracee->state == TRACEE_THREAD)
            continue;
        struct proc_status status = proc_status(pid);
        if (status.tgid == pid && status.tracer == getpid())
            ARRAY_PUSH(&processes, pid);
    }
    ARRAY_SORT(&processes, compare_pids);
    return processes;
}

void tracees_deinit(struct tracees *tracees)
{
    captures_deinit(&tracees->captures);
    kills_deinit(&tracees->kills);
    observer_deinit(&tracees->observer);
    detached_deinit(&tracees->detached);
    table_deinit(&tracees->by_tid);
    arena_deinit(&tracees->arena);
}

const char *program_of(pid_t pid, char path[PATH_MAX])
{
    ssize_t length = readlink(proc_path(pid, "exe").text, path, PATH_MAX - 1);

    if (length >= 0) {
        path[length] = '\0';
        return path;
    }
    AUTO_FILE FILE *name = proc_open(pid, "comm");
    if (name && fgets(path, PATH_MAX, name))
        path[strcspn(path, "\n")] = '\0';
    else
        snprintf(path, PATH_MAX, "process %d", pid);
    return path;
}

long read_system_call(pid_t tid, char *line, int size)
{
    AUTO_FILE FILE *file = proc_open(tid, "syscall");
    return file && fgets(line, size, file) && strchr(line, ' ') ? strtol(line, NULL, 10) : -1;
}
