/* Facts about a process or thread, from /proc. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct proc_path {
    char text[64];
};

struct proc_path proc_path(pid_t pid, const char *name);
FILE *proc_open(pid_t pid, const char *name);

/* Zeroed if the thread is gone. */
struct proc_status {
    char state;
    pid_t tgid, tracer;
    unsigned threads;
    uint64_t handled; /* signals that are caught or ignored; bit 0 is signal 1 */
};

struct proc_status proc_status(pid_t tid);
