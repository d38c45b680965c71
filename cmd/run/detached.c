#include "cmd/run/detached.h"

#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's struct pidfd_info, which older headers lack. */
struct process_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_status;
};

#define GET_PROCESS_INFO _IOWR(0xff, 11, struct process_info)
enum { INFO_EXIT = 1 << 3 };

static void forget(struct detached_process *process)
{
    if (process->pidfd >= 0)
        close(process->pidfd);
    free(process->program);
}

void detached_add(detached_list *list, pid_t pid, const char *program)
{
    struct detached_process process = {pid, (int)syscall(SYS_pidfd_open, pid, 0), strdup(program)};

    if (process.pidfd < 0 || !process.program || !ARRAY_PUSH(list, process))
        forget(&process);
}

void detached_collect(detached_list *list,
                      void (*ended)(void *context, const struct detached_process *process,
                                    int status),
                      void *context)
{
    size_t kept = 0;

    ARRAY_FOR_EACH (process, list) {
        struct process_info info = {INFO_EXIT};
        bool is_answered = ioctl(process->pidfd, GET_PROCESS_INFO, &info) == 0;
        if (is_answered && !(info.mask & INFO_EXIT)) {
            list->items[kept++] = *process;
            continue;
        }
        if (is_answered)
            ended(context, process, info.exit_status);
        forget(process);
    }
    list->count = kept;
}

void detached_deinit(detached_list *list)
{
    ARRAY_FOR_EACH (process, list)
        forget(process);
    free(list->items);
}
