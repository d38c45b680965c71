#include "lib/base/error.h"

#include "lib/base/cleanup.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_WARNINGS = 1000 };

bool error_set(struct inquest_error *error, enum inquest_error_kind kind, const char *format, ...)
{
    va_list arguments;

    error->kind = kind;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_no_memory(struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_SYSTEM, "out of memory");
}

void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
{
    struct inquest_warning warning = {"too-many-warnings", "further warnings are left out"};
    va_list arguments;
    char *text;

    if (warnings->list.count > MAX_WARNINGS)
        return;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;

    AUTO_FREE char *message = text;
    ARRAY_FOR_EACH (earlier, &warnings->list)
        if (strcmp(earlier->message, message) == 0)
            return;
    if (warnings->list.count < MAX_WARNINGS)
        warning = (struct inquest_warning){code, arena_string(&warnings->arena, message)};
    warnings->modules.count = warnings->list.count;
    if (warning.message && ARRAY_PUSH(&warnings->modules, warnings->subject))
        ARRAY_PUSH(&warnings->list, warning);
}

void warnings_deinit(struct warnings *warnings)
{
    free(warnings->list.items);
    free(warnings->modules.items);
    arena_deinit(&warnings->arena);
}
