/* Programs that do not work beneath a tracer. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Why the program that a process has just started cannot be traced, or NULL if it can. */
const char *untraceable_reason(pid_t pid, const char *path);

/* Did the kernel withhold the program's set-user-id or capabilities, because it is traced? */
bool lost_privileges(pid_t pid);
