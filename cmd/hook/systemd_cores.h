/* systemd-coredump's folder of cores. Any user can write a journal entry that names any file. */
#pragma once

#include "cmd/hook/crash.h"

#define SYSTEMD_CORE_FOLDER "/var/lib/systemd/coredump"

/* Opens `path` only if it is a core that the folder's owner put there for this very crash. Unless
 * the entry is `trusted`, the file must say so itself. Returns -1 on failure. */
int systemd_core_open(const char *core_folder, const char *path, const struct crash *crash,
                      bool trusted, struct inquest_error *error);

/* Has systemd-coredump let this user read the core? It does not for a privileged process. */
bool core_is_shared_with(int core, uid_t uid);
