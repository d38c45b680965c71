/* What is known of a crash besides its core, from the journal or from /proc. */
#pragma once

#include "cmd/isolate/sandbox.h"
#include "lib/base/array.h"
#include "lib/process/proc.h"
#include "report/json_value.h"

struct thread_name {
    pid_t tid; /* as the core has it */
    char text[PROC_NAME_SIZE];
};

struct crash {
    pid_t pid; /* as the host sees it */
    uid_t uid;
    int signal;
    uint64_t microseconds; /* since 1970 */
    char boot_id[33];
    bool is_remote;         /* it comes from another machine's journal */
    bool contained;         /* in a container */
    bool privileged;        /* it could hold what its own user may not see */
    bool has_other_root;    /* its "/" is not the host's, so its user has no right to host files */
    struct identity reader; /* the user as whom its files are read */

    /* Each is owned, and NULL if unknown. */
    char *name, *executable, *command_line;
    char *host_name, *own_host_name, *cgroup, *unit, *user_unit;
    char *maps;                    /* /proc/PID/maps */
    char *mount_table, *root_path; /* /proc/PID/mountinfo and root, for a container that is gone */
    char *journal_message;         /* systemd-coredump's, with the stacks that it found */
    ARRAY(struct thread_name) thread_names;
    json_object *container; /* what its runtime says of it, as the report has it */

    /* Each is owned, and -1 if there is none. */
    int core;
    int root, mount_namespace; /* only if they are not ours */
    ARRAY(int) deleted_files;
    struct inquest_error no_core; /* why there is no core, or no report of it */
};

#define CRASH_INIT ((struct crash){.core = -1, .root = -1, .mount_namespace = -1})

void crash_deinit(struct crash *crash);

/* From /proc/PID/status, which may be NULL: the reader's groups, and whether the ids are mixed. */
void crash_read_status(struct crash *crash, char *text);
/* From /proc/PID/auxv: whether it was started with more rights than its user's. */
void crash_read_auxv(struct crash *crash, const void *auxv, size_t size);
/* Was it started as another user, as a server that gives up root is? */
bool crash_has_changed_user(const struct crash *crash, const void *auxv, size_t size);
