/* The programs inquest-NAME, which hold the network code and the heavier libraries. They are beside
 * inquest in a build, and in ../libexec/inquest once installed. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns only on failure, which it reports. */
void helper_execute(const char *name, char *const *argv);

/* With its standard output on `output`. Returns -1 on failure, which it reports. */
pid_t helper_spawn(const char *name, char *const *argv, int output);

/* True once the helper has written to its pipe or closed it. `deadline` is by clock_seconds(). */
bool helper_await_output(int fd, double deadline);
