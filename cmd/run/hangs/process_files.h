/* What kinds of file a running process has open, from /proc. */
#pragma once

#include "lib/process/proc.h"

typedef ARRAY(ino_t) inode_list;

/* The inode in a link such as "pipe:[123]", if the link starts with `kind`; else 0. */
ino_t inode_in_link(const char *link, const char *kind);

/* The inodes of one kind that a process has open for writing. The caller frees the items. */
inode_list process_writable_inodes(pid_t pid, const char *kind);
bool inode_list_has(const inode_list *inodes, ino_t wanted);

/* Does it have a socket that listens? */
bool process_is_server(pid_t pid);

bool process_has_epoll(pid_t pid);
