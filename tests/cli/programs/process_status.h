/* Lets a program wait for its threads to reach a state, rather than for a fixed time. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* "State:" there is that of the main thread. */
static inline bool process_status_has(const char *text)
{
    char status[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    bool is_read = read(fd, status, sizeof status - 1) > 0;

    close(fd);
    return is_read && strstr(status, text);
}
