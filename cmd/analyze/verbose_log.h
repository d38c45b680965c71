/* The lines of --verbose. Each is printed once, whichever of our processes comes to it first. */
#pragma once

/* Call it before any worker or guard forks. NULL when out of memory. */
struct verbose_log *verbose_log_create(void);
/* Does nothing if `log` is NULL. */
void verbose_log_print(struct verbose_log *log, const char *message);
