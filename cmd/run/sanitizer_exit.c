#include "cmd/run/sanitizer_exit.h"

#include "lib/process/proc.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { EXIT_BY_THREAD_SANITIZER = 66 };

/* A sanitizer ends a faulty program with an exit status, not with a signal. It makes that system
 * call itself, whereas the program's own exit goes through libc. */
void sanitizer_exit_on_thread_exit(struct tracees *tracees, pid_t tid)
{
    const struct tracer_hooks *hooks = tracees->hooks;
    const struct tracee *tracee = tracee_for(tracees, tid);
    char line[256] = "", program[PATH_MAX];
    unsigned long status = 0;

    if (!tracee->traits.is_sanitized)
        return;
    ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status);
    if (!WIFEXITED(status) || !WEXITSTATUS(status) || tracee->state == TRACEE_REPORTED ||
        read_system_call(tid, line, sizeof line) != SYS_exit_group)
        return;
    if (WEXITSTATUS(status) == EXIT_BY_THREAD_SANITIZER ||
        (!tracee->traits.bypasses_libc &&
         program_is_outside_libc(tid, strtoull(strrchr(line, ' '), NULL, 16))))
        hooks->crash_without_report(hooks->context, proc_status(tid).tgid, program_of(tid, program),
                                    0, "that takes abort_on_error=1 among the sanitizer's options");
    else if (!tracee->traits.checks_leaks)
        hooks->unwatched(
            hooks->context, program_of(tid, program), UNWATCHED_FOR_A_TRACER,
            "it failed, and a finding that its sanitizer only printed would not have been seen");
}
