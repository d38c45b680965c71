/* HTML and XML in which data stays text. */
#pragma once

#include <stdio.h>

/* As fprintf, with only %s and %ld. Each %s is escaped, so that it is safe in text and in a quoted
 * attribute; NULL is empty. */
void markup(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
