/* The system calls by which a traced process shows that it needs ptrace for itself. A process has
 * only one tracer, so each must be seen before the kernel acts on it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct system_call {
    enum {
        CALL_OTHER,
        CALL_UNKNOWN,        /* before Linux 5.3, the kernel does not say */
        CALL_TRACE_ME,       /* asks to be traced by its parent */
        CALL_ATTACH,         /* to `target` */
        CALL_UNTRACED_CLONE, /* makes a task that will attach to it, as LeakSanitizer does */
    } kind;
    pid_t target; /* a thread's id, in the caller's namespace */
};

/* For a thread that is stopped at the start or the end of a system call. */
struct system_call system_call_of(pid_t tid);
