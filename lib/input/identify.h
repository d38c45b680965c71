/* Says what a file is, when it is no ELF file. */
#pragma once

#include "lib/base/error.h"

enum { IDENTIFY_HEAD_SIZE = 512 };

/* Sets the error, and returns false. */
bool identify_other_format(const uint8_t *head, size_t size, struct inquest_error *error);
