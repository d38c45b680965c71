/* Floating-point numbers in any architecture's formats, whatever the host's are. */
#pragma once

#include "lib/arch/arch.h"

enum { MAX_FLOAT_TEXT = 64 };

/* Without padding. */
size_t float_format_size(enum float_format format);

/* The shortest decimal that reads back as the same number: "0.1", "1e+300", "-inf" or "nan". */
void float_to_text(enum float_format format, const uint8_t *bytes, struct byte_format order,
                   char text[MAX_FLOAT_TEXT]);

/* Rounds a number to a float or a double, as `size` says. False for any other size. */
bool float_narrow(enum float_format format, const uint8_t *bytes, struct byte_format order,
                  uint8_t *narrow, size_t size);
