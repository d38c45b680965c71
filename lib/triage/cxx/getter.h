/* What a small function such as what() would return, worked out from its instructions. */
#pragma once

#include "lib/triage/triage.h"

/* The text that a method with no arguments returns for the object. NULL unless every path through
 * the method is understood, and all give the same. */
const char *getter_text(const struct triage *triage, uint64_t method, uint64_t object);
