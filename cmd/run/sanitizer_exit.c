#include "cmd/run/sanitizer_exit.h"

#include "cmd/run/breakpoints.h"
#include "cmd/run/file_traits.h"
#include "cmd/run/leak_check.h"
#include "cmd/run/sanitizer_output.h"
#include "lib/base/cleanup.h"
#include "lib/process/proc.h"
#include "report/json_value.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { EXIT_BY_GO_RUNTIME = 2 };

/* The marks of the file whose code called exit_group; 0 if the thread did not call it. A program's
 * own exit goes through libc, but the runtimes make the call themselves. */
static unsigned marks_of_exit(pid_t tid)
{
    char line[256] = "";

    return read_system_call(tid, line, sizeof line) == SYS_exit_group
               ? file_marks_at(tid, strtoull(strrchr(line, ' '), NULL, 16))
               : 0;
}

static void seek_ending(const struct capture *capture, struct inquest_process *process)
{
    (void)capture;
    inquest_set_finding(process, "");
}

/* os.Exit(2) looks the same until the stack is read. */
static bool has_cause(const struct capture *capture, struct inquest_process *process,
                      json_object *report)
{
    (void)capture, (void)process;
    return strcmp(json_get_text_or(json_get(report, "crash"), "cause", "none"), "none") != 0;
}

/* The threads come to their exits in any order, and the first must not go before they are read. */
static void capture_go_program(struct tracees *tracees, pid_t pid, pid_t tid)
{
    CLEANUP(stopped_threads_deinit) struct stopped_threads stopped;

    stopped_threads_from_tracee(&stopped, pid, tid);
    ARRAY_FOR_EACH (thread, &stopped.threads)
        if (marks_of_exit(*thread) & WRITTEN_IN_GO)
            return capture_process(tracees,
                                   (struct capture){CAPTURE_FINDING, pid, *thread,
                                                    .prepare = seek_ending, .amend = has_cause});
}

/* Hardly any other program has handlers for all of these. */
static bool handles_signals_as_go_does(pid_t pid)
{
    uint64_t wanted = signal_bit(SIGURG) | signal_bit(SIGSEGV) | signal_bit(SIGCHLD) |
                      signal_bit(SIGXCPU) | signal_bit(SIGWINCH) | signal_bit(SIGVTALRM);

    return (proc_status(pid).handled & wanted) == wanted;
}

static bool is_dumpable(pid_t tid)
{
    AUTO_FILE FILE *memory = proc_open(tid, "mem");

    return memory;
}

/* Watching the loader of every program would slow them all, so a sanitizer that came unforeseen
 * with a library is noticed only now. */
static bool has_unwatched_sanitizer(const struct tracee *tracee, pid_t pid)
{
    if (tracee->state != TRACEE_PROCESS || !tracee->traits.has_loader ||
        tracee->traits.is_sanitized || tracee->traits.has_minimal_sanitizer ||
        tracee->call_stops == STOP_AT_EVERY_CALL)
        return false;
    AUTO_FILE FILE *maps = proc_open(pid, "maps");
    for (struct mapping mapping; read_code_mapping(maps, &mapping);)
        if (strstr(mapping.path, "san") && name_is_sanitizer(basename(mapping.path)) &&
            file_marks_at(pid, mapping.start) & HOLDS_SANITIZER)
            return !(breakpoints_present(pid) & SITE_WRITE);
    return false;
}

void sanitizer_exit_on_thread_exit(struct tracees *tracees, pid_t tid)
{
    const struct tracer_hooks *hooks = tracees->hooks;
    char program[PATH_MAX];
    unsigned long status = 0;

    if (tracee_for(tracees, tid)->watch.checked)
        return leak_check_take_back(tracees, tid);
    if (has_unwatched_sanitizer(tracee_for(tracees, tid), tid))
        hooks->unwatched(hooks->context, program_of(tid, program), UNWATCHED_FOR_A_TRACER,
                         "it loaded a library with a sanitizer, whose findings were not seen; put "
                         "the sanitizer's runtime in LD_PRELOAD");
    ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status);
    if (sanitizer_output_finish(tracees, tid) || !WIFEXITED(status) || !WEXITSTATUS(status))
        return;
    pid_t pid = tracee_for(tracees, tid)->state == TRACEE_PROCESS ? tid : proc_status(tid).tgid;
    struct tracee *leader = tracee_for(tracees, pid);
    if (leader->state == TRACEE_REPORTED || leader->watch.is_exit_seen)
        return;
    unsigned marks = marks_of_exit(tid);
    if (WEXITSTATUS(status) == EXIT_BY_GO_RUNTIME &&
        (leader->traits.bypasses_libc || marks & WRITTEN_IN_GO) && is_dumpable(tid)) {
        leader->watch.is_exit_seen = true;
        capture_go_program(tracees, pid, tid);
    } else if (WEXITSTATUS(status) == EXIT_BY_GO_RUNTIME && handles_signals_as_go_does(tid)) {
        leader->watch.is_exit_seen = true;
        hooks->unwatched(hooks->context, program_of(tid, program), UNWATCHED_FOR_A_TRACER,
                         "it seems to be a Go program and ended with status 2, as after a panic, "
                         "but it could not be read");
    } else if ((marks & (HOLDS_SANITIZER | HOLDS_LIBC | WRITTEN_IN_GO)) == HOLDS_SANITIZER &&
               !leader->watch.serial) {
        leader->watch.is_exit_seen = true;
        hooks->crash_without_report(
            hooks->context, pid, program_of(tid, program), 0,
            "it printed no finding, so the sanitizer itself may have failed");
    }
}
