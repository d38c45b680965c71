/* Texts that are not C strings. Each reader checks the object's shape, and returns NULL if it is
 * not that kind of object. */
#pragma once

#include "lib/triage/triage.h"

/* NULL unless all of the bytes are text. A very long one is cut. */
const char *counted_text(const struct triage *triage, uint64_t address, uint64_t length);
/* libc++'s std::string. */
const char *libcxx_string_text(const struct triage *triage, uint64_t address);
/* Qt 5's or Qt 6's, as UTF-8. */
const char *qstring_text(const struct triage *triage, uint64_t string);
/* "core.exception.AssertError: its message" */
const char *d_throwable_text(const struct triage *triage, uint64_t object);
/* From an ErrorData of version 14 or later: the message, or else its format. */
const char *postgresql_panic_text(const struct triage *triage, uint64_t error);
