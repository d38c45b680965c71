/* Processes that the tracer has detached from. Since Linux 6.15, a pidfd tells how one ended. */
#pragma once

#include "lib/base/array.h"

#include <sys/types.h>

struct detached_process {
    pid_t pid;
    int pidfd;
    char *program;
};

/* A zeroed one is empty. */
typedef ARRAY(struct detached_process) detached_list;

void detached_add(detached_list *list, pid_t pid, const char *program);

/* Calls `ended` for each that has ended, with its status as waitpid() gives it, and forgets it. */
void detached_collect(detached_list *list,
                      void (*ended)(void *context, const struct detached_process *process,
                                    int status),
                      void *context);

void detached_deinit(detached_list *list);
