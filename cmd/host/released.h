/* Processes that the tracer has let go. Since Linux 6.15, how each one ended can still be learnt.
 */
#pragma once

#include "lib/base/array.h"

#include <sys/types.h>

struct released_process {
    pid_t pid;
    int pidfd;
    char *program;
};

/* A zeroed one is empty. */
typedef ARRAY(struct released_process) released_list;

void released_add(released_list *list, pid_t pid, const char *program);

/* Tells of each that has ended, with its status as waitpid() gives it, and forgets it. */
void released_collect(released_list *list,
                      void (*ended)(void *context, const struct released_process *process,
                                    int status),
                      void *context);

void released_deinit(released_list *list);
