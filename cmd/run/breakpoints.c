#include "cmd/run/breakpoints.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

bool breakpoints_set(pid_t tid, const uint64_t addresses[BREAKPOINT_COUNT])
{
#ifdef __x86_64__
    enum { CONTROL_REGISTER = 7 };
    size_t first = offsetof(struct user, u_debugreg);
    unsigned long enabled = 0;

    for (size_t i = 0; i < BREAKPOINT_COUNT; i++)
        if (addresses[i]) {
            if (ptrace(PTRACE_POKEUSER, tid, first + i * sizeof(long), addresses[i]) != 0)
                return false;
            enabled |= 1ul << 2 * i;
        }
    return ptrace(PTRACE_POKEUSER, tid, first + CONTROL_REGISTER * sizeof(long), enabled) == 0;
#else
    (void)tid, (void)addresses;
    return false;
#endif
}

static uint64_t hit_address(const siginfo_t *info)
{
    return info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT ? (uintptr_t)info->si_addr : 0;
}

uint64_t breakpoint_hit(pid_t tid)
{
    siginfo_t info;
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 ? hit_address(&info) : 0;
}

void breakpoints_clear(pid_t tid)
{
    struct __ptrace_peeksiginfo_args first = {.nr = 1};
    siginfo_t pending;

    breakpoints_set(tid, (uint64_t[BREAKPOINT_COUNT]){0});
    /* A hit that came just before the stop is discarded, by waiting for its signal. */
    if (ptrace(PTRACE_PEEKSIGINFO, tid, &first, &pending) == 1 && hit_address(&pending) &&
        ptrace(PTRACE_CONT, tid, NULL, NULL) == 0)
        TEMP_FAILURE_RETRY(waitpid(tid, NULL, __WALL));
    else if (breakpoint_hit(tid))
        waitpid(tid, NULL, __WALL | WNOHANG);
}
