/* Finds the operators and the bracketed lists in a demangled C++ or Rust name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool name_has_at(const char *at, const char *text);

/* The length of the "operator<<" or the like at `at`, whose signs are no brackets; else 0. */
size_t name_operator_length(const char *name, const char *at);

/* The bracket that closes the list which opens at `at`, or NULL. Operators are passed over, and
 * inside parentheses < and > may compare. */
const char *name_list_end(const char *name, const char *at);
