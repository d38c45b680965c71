/* Opening what a container or its user may have tampered with. */
#pragma once

#include <sys/types.h>

/* An O_PATH descriptor of what `path` names in `folder`, reached through no link and no mount. If
 * the last part is a link, it is that link's. An empty path gives `folder` again. -1 with errno. */
int open_beneath(int folder, const char *path);

/* Opens an O_PATH descriptor's file for reading, if it is a regular one. -1 with errno. */
int reopen_regular(int path_only);

/* Makes root's file accesses in this thread those of a user and group; act_as_self() undoes it.
 * For anyone but root, neither does anything. */
void act_as(uid_t uid, gid_t gid);
void act_as_self(void);

/* A path that leads to whatever a descriptor is of. */
struct fd_path {
    char text[32];
} fd_path(int fd);
