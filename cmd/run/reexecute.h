/* A set-user-id program gets its privileges only from an execve that no one traces. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* For a process stopped just after execve: has it make the same call again when it is detached. */
bool arrange_to_execute_again(pid_t pid);
