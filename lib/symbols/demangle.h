/* C++ and Rust names, through libiberty. */
#pragma once

#include "lib/base/arena.h"

bool is_mangled(const char *name);

/* A name as people write it, with no symbol version. It may be the argument itself. */
const char *readable_name(const char *name, struct arena *arena);

/* A part of `wanted` that every symbol by that name holds as it is. It may be empty. */
const char *name_key(const char *wanted, size_t *length);

/* Does a symbol go by this name: as it is, or demangled with or without its parameters? */
bool name_matches(const char *symbol, const char *wanted);
