#include "cmd/run/launch.h"

#include "cmd/common/messages.h"
#include "cmd/run/tracees.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

/* The child waits on a pipe until it is traced. */
pid_t launch(char *const *command)
{
    int start_pipe[2];
    char byte = 0;
    pid_t child = pipe2(start_pipe, O_CLOEXEC) == 0 ? fork() : -1;

    if (child < 0) {
        complain("cannot start a process: %m");
        return -1;
    }
    close(start_pipe[child == 0]);
    if (child == 0) {
        if (read(start_pipe[0], &byte, 1) != 1)
            _exit(EXIT_FAILURE);
        execvp(command[0], command);
        int failure = errno;
        bool is_shell_line = failure == ENOENT && strchr(command[0], ' ');
        /* What follows a space or "=" is an argument or a value, and may be a secret. */
        int shown = (int)strcspn(command[0], " =");
        complain("cannot run %.*s%s: %m%s", shown, command[0], command[0][shown] ? "..." : "",
                 is_shell_line ? "; leave out the quotes, or put sh -c before them" : "");
        _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
    }
    bool traced = ptrace(PTRACE_SEIZE, child, NULL, (unsigned long)TRACE_OPTIONS) == 0 &&
                  write(start_pipe[1], &byte, 1) == 1;
    if (!traced)
        complain("the command was not run, because ptrace is refused (%m); %s", ptrace_advice);
    close(start_pipe[1]);
    if (!traced)
        waitpid(child, NULL, 0);
    return traced ? child : -1;
}
