/* Messages for the user, on standard error. */
#pragma once

#include "lib/inquest.h"

/* Prints "inquest: MESSAGE", with control characters escaped. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the error's message if `ok` is false. Returns `ok`. */
static inline bool complain_unless(bool ok, const struct inquest_error *error)
{
    if (!ok)
        complain("%s", error->message);
    return ok;
}
