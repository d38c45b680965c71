/* C++ and Rust names, through libiberty. */
#pragma once

#include "lib/base/arena.h"

bool is_mangled(const char *name);

/* A name as people write it, with no symbol version. It may be the argument itself. */
const char *readable_name(const char *name, struct arena *arena);

/* Does a symbol go by this name: as it is, or demangled with or without its parameters? */
bool name_matches(const char *symbol, const char *wanted);
