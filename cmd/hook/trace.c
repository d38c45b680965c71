#include "cmd/hook/trace.h"

#include "cmd/common/messages.h"
#include "lib/base/cleanup.h"
#include "lib/base/io.h"

#include <stdarg.h>

enum { MAX_TRACE_SIZE = 1 << 20 };

/* Each message ends with a zero. */
void trace_write(int trace, const char *format, ...)
{
    char message[900];
    va_list arguments;

    if (trace < 0)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    TEMP_FAILURE_RETRY(write(trace, message, strlen(message) + 1));
}

void trace_print(int trace, pid_t crashed)
{
    AUTO_FREE char *text = trace < 0 ? NULL : calloc(1, MAX_TRACE_SIZE + 1);
    size_t size = text ? read_at(trace, text, MAX_TRACE_SIZE, 0) : 0;

    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        complain("process %d: %s", crashed, text + at);
}
