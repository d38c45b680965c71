/* What a program that has just started says of whether it can work beneath a tracer. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct program_traits {
    bool is_unreadable;
    bool is_privileged;   /* it is set-user-id or set-group-id, or has file capabilities */
    bool lost_privileges; /* the kernel withheld those, because it is traced */
    bool may_trace;       /* it can call ptrace, though most that can never do */
    bool is_sanitized;
    bool checks_leaks; /* LeakSanitizer will attach to it as it exits */
};

struct program_traits program_traits_of(pid_t pid, const char *path);
