/* The system calls that the tracer must see: a sanitizer's writes, and those by which a process
 * shows that it needs ptrace for itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct system_call {
    enum {
        CALL_OTHER,
        CALL_UNKNOWN,        /* before Linux 5.3, the kernel does not say */
        CALL_TRACE_ME,       /* asks to be traced by its parent */
        CALL_ATTACH,         /* to `target` */
        CALL_UNTRACED_CLONE, /* makes a task that will attach to it */
        CALL_LEAK_CHECK,     /* the same, and that task shares its memory */
        CALL_WRITE,
        CALL_ENDED, /* with `target` as its result */
    } kind;
    pid_t target; /* a thread's id, in the caller's namespace */
    int fd;
    uint64_t buffer, size;
    uint64_t address; /* of the code that writes */
};

/* For a thread that is stopped at the start or the end of a system call. */
struct system_call system_call_of(pid_t tid);
