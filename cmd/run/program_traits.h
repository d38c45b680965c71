/* What a running program's files say of whether it can work beneath a tracer. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct program_traits {
    bool is_unreadable;
    bool is_privileged;   /* it is set-user-id or set-group-id, or has file capabilities */
    bool lost_privileges; /* the kernel withheld those, because it is traced */
    bool may_trace;       /* it can call ptrace, though most that can never do */
    bool is_interpreter;  /* its scripts can call any function of libc */
    bool bypasses_libc;   /* it makes its system calls itself, as Go programs do */
    bool is_sanitized;
    bool has_minimal_sanitizer; /* UndefinedBehaviorSanitizer's, which prints through libc */
    bool has_loader;
    bool loads_libraries; /* with dlopen */
    bool runs_only_system_code;
};

struct program_traits program_traits_of(pid_t pid, const char *path);
