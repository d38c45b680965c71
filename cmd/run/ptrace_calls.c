#include "cmd/run/ptrace_calls.h"

#include <errno.h>
#include <linux/audit.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

struct call_numbers {
    uint64_t ptrace, clone, write;
};

/* A 64-bit host's 32-bit programs have the same numbers on x86, Arm, PowerPC and s390. */
static const struct call_numbers native = {SYS_ptrace, SYS_clone, SYS_write}, narrow = {26, 120, 4};

/* "==73==ERROR: AddressSanitizer: SEGV on unknown address" */
static bool is_sanitizer_error(pid_t tid, uint64_t address, uint64_t size)
{
    char text[128] = "";
    struct iovec ours = {text, MIN(size, sizeof text - 1)},
                 /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's */
        theirs = {(void *)(uintptr_t)address, ours.iov_len};
    const char *error =
        process_vm_readv(tid, &ours, 1, &theirs, 1, 0) > 0 ? strstr(text, "==ERROR: ") : NULL;

    return error && strstr(error, "Sanitizer");
}

struct noted_call note_call(pid_t tid, bool is_sanitized)
{
    struct __ptrace_syscall_info info = {0};

    if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info) < 0)
        return (struct noted_call){errno == ESRCH ? CALL_OTHER : CALL_UNKNOWN};
    if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
        return (struct noted_call){CALL_OTHER};

    const struct call_numbers *numbers =
        sizeof(long) == 8 && !(info.arch & __AUDIT_ARCH_64BIT) ? &narrow : &native;
    uint64_t number = info.entry.nr, first = info.entry.args[0], second = info.entry.args[1];
    uint64_t clone_flags = (info.arch & 0xffff) == EM_S390 ? second : first;

    if (number == numbers->ptrace && (uint32_t)first == PTRACE_TRACEME)
        return (struct noted_call){CALL_TRACE_ME};
    if (number == numbers->ptrace &&
        ((uint32_t)first == PTRACE_ATTACH || (uint32_t)first == PTRACE_SEIZE))
        return (struct noted_call){CALL_ATTACH, (pid_t)second};
    if (number == numbers->clone && clone_flags & CLONE_UNTRACED)
        return (struct noted_call){CALL_UNTRACED_CLONE};
    if (number == numbers->write && is_sanitized &&
        is_sanitizer_error(tid, second, info.entry.args[2]))
        return (struct noted_call){CALL_SANITIZER_ERROR};
    return (struct noted_call){CALL_OTHER};
}
