/* What --verbose shows. The processes of an analysis append it to a file, and the hook prints that,
 * so that no text from a core reaches a terminal or a log unescaped. */
#pragma once

#include <sys/types.h>

/* Both do nothing if `trace` is -1. */
void trace_write(int trace, const char *format, ...) __attribute__((format(printf, 2, 3)));
void trace_print(int trace, pid_t crashed);
