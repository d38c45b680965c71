/* A message on a Unix socket, which may carry one descriptor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An `fd` of -1 sends the data alone. The descriptor stays the caller's. */
bool fd_message_send(int socket, const void *data, size_t size, int fd);

/* False unless `size` bytes came. `*fd` is the caller's to close, or -1 if none came. */
bool fd_message_receive(int socket, void *data, size_t size, int *fd);
