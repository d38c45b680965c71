#include "cmd/upload/sentry_text.h"

#include "report/clip.h"

#include <stdarg.h>

json_object *sentry_text(const char *text, size_t limit)
{
    AUTO_FREE char *start = text ? strndup(text, clipped_length(text, limit)) : NULL;

    return start ? json_text(start) : NULL;
}

json_object *sentry_format(size_t limit, const char *format, ...)
{
    char text[SENTRY_MAX_MESSAGE + 2];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return sentry_text(text, limit);
}
