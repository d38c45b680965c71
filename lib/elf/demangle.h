/* C++, Rust and D names, through libiberty, and Fortran names. */
#pragma once

#include "lib/base/arena.h"

bool is_mangled(const char *name);

/* The name itself; or for one that is too long, its start, a hash of it, and a note of the limit.
 * NULL stays NULL. */
const char *bounded_name(const char *name, struct arena *arena);

/* A name as people write it, with no symbol version, and bounded. It may be the argument itself. */
const char *readable_name(const char *name, struct arena *arena);

/* A part of `wanted` that every symbol by that name holds as it is. It may be empty. */
const char *name_key(const char *wanted, size_t *length);

/* Does a symbol go by this name: as it is, or demangled with or without its parameters? */
bool name_matches(const char *symbol, const char *wanted);

/* Is the symbol this one, but for a version or a compiler's suffix such as ".isra.0"? */
bool symbol_is_variant(const char *symbol, const char *original);

/* Is it the name after those of a file and a type, as Zig's "shop.Cart.total" is of "total"? */
bool symbol_is_dotted_form(const char *symbol, const char *name);
