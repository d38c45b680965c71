#include "cmd/run/ptrace_calls.h"

#include <errno.h>
#include <linux/audit.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

struct call_numbers {
    uint64_t ptrace, clone, write;
};

/* A 64-bit host's 32-bit programs have the same numbers on x86, Arm, PowerPC and s390. */
static const struct call_numbers native = {SYS_ptrace, SYS_clone, SYS_write}, narrow = {26, 120, 4};

struct system_call system_call_of(pid_t tid)
{
    struct __ptrace_syscall_info info = {0};

    if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info) < 0)
        return (struct system_call){errno == ESRCH ? CALL_OTHER : CALL_UNKNOWN};
    if (info.op == PTRACE_SYSCALL_INFO_EXIT)
        return (struct system_call){CALL_ENDED, (pid_t)info.exit.rval};
    if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
        return (struct system_call){CALL_OTHER};

    const struct call_numbers *numbers =
        sizeof(long) == 8 && !(info.arch & __AUDIT_ARCH_64BIT) ? &narrow : &native;
    uint64_t number = info.entry.nr, first = info.entry.args[0], second = info.entry.args[1];
    uint64_t clone_flags = (info.arch & 0xffff) == EM_S390 ? second : first;

    if (number == numbers->ptrace && (uint32_t)first == PTRACE_TRACEME)
        return (struct system_call){CALL_TRACE_ME};
    if (number == numbers->ptrace &&
        ((uint32_t)first == PTRACE_ATTACH || (uint32_t)first == PTRACE_SEIZE))
        return (struct system_call){CALL_ATTACH, (pid_t)second};
    if (number == numbers->clone && clone_flags & CLONE_UNTRACED)
        return (struct system_call){clone_flags & CLONE_VM ? CALL_LEAK_CHECK : CALL_UNTRACED_CLONE};
    if (number == numbers->write)
        return (struct system_call){CALL_WRITE, .fd = (int)first, second, info.entry.args[2],
                                    info.instruction_pointer};
    return (struct system_call){CALL_OTHER};
}
