/* The text of `fprintf(stderr, "bad page %d\n", page); abort();`, written out in one function. */
#pragma once

#include "lib/triage/triage.h"

/* `caller` is the index of the frame that called abort(). NULL unless its code runs straight from
 * the print to that call. */
const char *text_printed_before_abort(const struct triage *triage, size_t caller);
