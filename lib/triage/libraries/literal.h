/* Tells the part of a message that the compiler wrote from the part that was added at run time. */
#pragma once

#include "lib/triage/triage.h"

/* The longest run of the text's first words that ends a string in the module's read-only data, or
 * NULL. For "count > 0 shard 7" that is "count > 0", since a check's macro quotes its condition. */
const char *literal_prefix(const struct triage *triage, struct module *module, const char *text);
