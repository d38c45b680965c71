/* A process that opens a crashed process's files for the analysis. The analysis can then stay on
 * the host, where the search folders are, and needs no right to the container's files or to the
 * folders around them: however a core misleads it, it gets only what the container could read. */
#pragma once

#include "cmd/hook/container/view.h"

typedef ARRAY(int) fd_list;

/* Starts a server of the folder `root`, or with a `root` of -1 of the view, and returns the socket
 * to ask it by, or -1. It serves as the view's reader, and ends when the socket is closed.
 * Of `files`, those that the reader may not read are closed and taken out. */
int file_server_start(struct view *view, int root, fd_list *files, struct inquest_error *error);

/* Closes and takes out the files that this process's user may not read. */
void keep_readable_files(fd_list *files);

/* A regular file, open for reading; or -1 with errno set. */
int file_server_open(int server, const char *path);
