/* Finds on the host what a container had mounted: a folder, a file or a whole file system. */
#pragma once

#include "cmd/hook/container/view.h"

/* An O_PATH descriptor, or -1 if the host cannot be shown to have the same folder or file still. */
int volume_open(struct view *view, const struct mount_entry *mount);
