/* Confines the calling process, for good, to reading files, computing, and writing to descriptors
 * that it has already. */
#pragma once

#include "lib/inquest.h"

enum { NOBODY = 65534, MAX_GROUPS = 256 };

struct identity {
    uid_t uid;
    gid_t gid, groups[MAX_GROUPS];
    size_t group_count;
};

struct sandbox {
    struct identity reader; /* the user as whom it reads files */
    int root;               /* a folder that becomes "/", or -1 */
    unsigned cpu_seconds, memory_mib;
    bool with_openat2; /* allows that call, which a sysroot or a search folder needs */
    /* If not NULL, it can read files only under these, where the kernel has Landlock. The list ends
     * with NULL. */
    const char *const *readable_folders;
};

/* Only root can take another identity or root; anyone else keeps their own. */
bool sandbox_enter(const struct sandbox *sandbox, struct inquest_error *error);
