/* The text of /proc/PID/mountinfo. */
#pragma once

#include "lib/base/array.h"

struct mount_entry {
    long id, parent;
    const char *device; /* MAJOR:MINOR */
    const char *root;   /* what is mounted, as a path within its file system */
    const char *point, *type, *source;
    const char *options; /* the file system's, with commas between them and still escaped */
};

typedef ARRAY(struct mount_entry) mount_table;

/* The entries point into `text`, which is changed. It may be NULL. */
void mount_table_parse(mount_table *table, char *text);

/* The mount that the process had as "/", or NULL. */
const struct mount_entry *mount_table_root(const mount_table *table);
/* The topmost mount at `point`, which lies in `mount`; or `mount` itself if there is none. */
const struct mount_entry *mount_table_enter(const mount_table *table,
                                            const struct mount_entry *mount, const char *point);

/* Undoes the kernel's octal escapes, in place. Returns the text. */
char *mount_unescape(char *text);

/* What follows `folder` in `path`, with no slash before it; NULL if the path is not within it. */
const char *path_within(const char *folder, const char *path);
