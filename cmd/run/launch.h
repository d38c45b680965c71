/* Starts the command, traced from its first instruction. */
#pragma once

#include <sys/types.h>

/* Returns -1 on failure, and has then said why. */
pid_t launch(char *const *command);
