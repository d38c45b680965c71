/* A process's arguments, or the environment that it was started with. */
#pragma once

#include "lib/base/array.h"

#include <sys/types.h>

struct proc_strings {
    char *text;
    ARRAY(const char *) list;
};

/* `file` is "cmdline" or "environ". The list is empty if the process is gone. */
struct proc_strings proc_strings_read(pid_t pid, const char *file);
void proc_strings_deinit(struct proc_strings *strings);
#define AUTO_STRINGS __attribute__((cleanup(proc_strings_deinit))) struct proc_strings

/* Of a variable; NULL if it is not there. */
const char *proc_strings_value(const struct proc_strings *environment, const char *name);
