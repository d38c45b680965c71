/* Making and checking UTF-8. */
#pragma once

#include "lib/base/arena.h"
#include "notes/bytes.h"

/* `width` is 1 for Latin-1, 2 for UTF-16 and 4 for UTF-32. A zero, and whatever is no character,
 * becomes U+FFFD. NULL when out of memory. */
char *utf8_from_units(struct arena *arena, struct bytes units, size_t width);

/* Tells a message from the bytes of a pointer, such as an allocator leaves in a freed block. */
bool text_is_utf8(const char *text);
