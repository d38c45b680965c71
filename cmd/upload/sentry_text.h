/* JSON strings that are cut to the lengths that Sentry accepts. */
#pragma once

#include "report/json_value.h"

/* In bytes. */
enum { SENTRY_MAX_TAG = 200, SENTRY_MAX_NAME = 1024, SENTRY_MAX_MESSAGE = 8192 };

/* NULL if `text` is. */
json_object *sentry_text(const char *text, size_t limit);
json_object *sentry_format(size_t limit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
