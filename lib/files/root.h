/* A folder that paths from a core are confined to. */
#pragma once

#include "lib/base/error.h"

struct root {
    const char *path; /* "" for the host's own root */
    int fd;           /* -1 for the host's own root */
    /* If set, this opens each file in place of the file system. */
    int (*open_file)(void *context, const char *path);
    void *context;
};

#define HOST_ROOT ((struct root){"", -1})

/* `role` names the folder in the error. */
bool root_init(struct root *root, const char *path, const char *role, struct inquest_error *error);
void root_deinit(struct root *root);

/* Opens a regular file as if the root were "/": neither ".." nor a link leads out of it. A FIFO or
 * a device is never opened. Returns -1 with errno set. */
int root_open(const struct root *root, const char *path);
