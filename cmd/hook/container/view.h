/* The files of a container that may be gone by now, rebuilt from the mounts that it had: its
 * image's layers, and folders of the host. Nothing is mounted. A path leads to a file only if it
 * did so in the container, and only if the process's user could read that file. */
#pragma once

#include "cmd/hook/container/mount_table.h"
#include "cmd/isolate/sandbox.h"
#include "lib/base/arena.h"

struct view {
    struct identity reader;
    uid_t owner;              /* who may enter the runtime's folders, if root may not */
    const char *container_id; /* may be empty */
    bool is_of_this_boot;
    int64_t time;          /* of the crash, in seconds since 1970 */
    const char *maps;      /* /proc/PID/maps; may be NULL */
    const char *root_path; /* what the paths in `maps` start with: "/", but for a chroot */
    mount_table mounts;
    int trace; /* see trace.h */

    /* These start as zeros. They last as long as the process. */
    struct arena arena;
    struct source *sources; /* one for each mount */
};

/* Opens a regular file for reading. -1 with errno set. */
int view_open(struct view *view, const char *path);
