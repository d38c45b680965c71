/* Fills in a crash from /proc, while the kernel writes the core into our pipe. */
#pragma once

#include "cmd/hook/crash.h"

/* Call it once, before any of the core is read: the process stays only until the last write.
 * `pidfd` may be -1. If the pid cannot be shown to be still the crashed process's, or /proc takes
 * more than `seconds`, nothing of it is used and the crash counts as privileged. */
void crash_from_proc(struct crash *crash, int pidfd, unsigned seconds);
