/* What a running program's files say of whether it can work beneath a tracer. */
#pragma once

#include "cmd/run/breakpoints.h"

struct program_traits {
    bool is_unreadable;
    bool is_privileged;   /* it is set-user-id or set-group-id, or has file capabilities */
    bool lost_privileges; /* the kernel withheld those, because it is traced */
    bool may_trace;       /* it can call ptrace, though most that can never do */
    bool is_interpreter;  /* its scripts can call any function of libc */
    bool bypasses_libc;   /* it makes its system calls itself, as Go programs do */
    bool is_sanitized;
    bool checks_leaks; /* LeakSanitizer will attach to it as it exits */
};

struct program_traits program_traits_of(pid_t pid, const char *path);

/* The functions that lead to a call of ptrace. All but the first do so by a leak check. */
enum { FUNCTION_PTRACE, FUNCTION_EXIT, FUNCTION_LEAK_CHECK, FUNCTION_RECOVERABLE_LEAK_CHECK };

/* Their addresses in a process whose libraries are loaded; 0 for each that is not found. */
void program_find_functions(pid_t pid, const char *path, uint64_t addresses[BREAKPOINT_COUNT]);

/* Is the address outside the C library, in a process that has one? */
bool program_is_outside_libc(pid_t pid, uint64_t address);
