/* The duties of PID 1, which a command has when it is a container's entry point. */
#pragma once

/* Does nothing unless this process is PID 1. Then it returns only in a child, which is to do the
 * command's work. PID 1 reaps orphans such as the makers of indexes, passes signals on to the
 * child, and exits with its status, or with 128 plus the signal that killed it. */
void first_process_fork(void);
