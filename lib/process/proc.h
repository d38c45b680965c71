/* Facts about a process or thread, from /proc. */
#pragma once

#include "lib/base/array.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct proc_path {
    char text[64];
};

struct proc_path proc_path(pid_t pid, const char *name);
FILE *proc_open(pid_t pid, const char *name);

enum { ID_REAL, ID_EFFECTIVE, ID_SAVED, ID_FILE_SYSTEM, ID_KINDS };

/* Zeroed if the thread is gone. */
struct proc_status {
    char state;
    pid_t tgid, parent, tracer;
    pid_t own_tid, own_tgid; /* in its own namespace, as its memory and its core have them */
    uid_t uids[ID_KINDS];
    gid_t gids[ID_KINDS];
    size_t group_count; /* see proc_status_read() */
    bool no_new_privileges;
    unsigned threads;
    uint64_t handled; /* signals that are caught or ignored */
    uint64_t pending;
    uint64_t switches; /* how often it has blocked or stopped */
};

/* For `handled` and `pending`. */
static inline uint64_t signal_bit(int number)
{
    return 1ull << (number - 1);
}

struct proc_status proc_status(pid_t tid);
/* The same from an open status file or a copy of one, which may be NULL. It also stores up to
 * `room` of the supplementary groups. */
struct proc_status proc_status_read(FILE *file, gid_t *groups, size_t room);

enum { PROC_NAME_SIZE = 16 };

/* The name of a thread or a process; empty if it is gone. */
void proc_name(pid_t tid, char name[PROC_NAME_SIZE]);

typedef ARRAY(pid_t) pid_list;

/* Each adds to the list. Children are listed reliably only while their parent is stopped. */
void proc_threads(pid_t pid, pid_list *threads);
void proc_thread_children(pid_t pid, pid_t tid, pid_list *children);
void proc_children(pid_t pid, pid_list *children);
