/* The framing of ELF notes, in cores and in programs alike. */
#pragma once

#include "notes/bytes.h"

struct note {
    struct bytes owner;
    uint32_t type;
    struct bytes body;
};

/* Takes the next note. If it is not all there, returns false and leaves `bytes` alone. */
bool note_next(struct bytes *bytes, size_t alignment, struct note *note);

/* The whole size of a note, from its header alone. */
uint64_t note_peek(struct bytes bytes, size_t alignment, uint32_t *type);
bool note_is(const struct note *note, const char *owner, uint32_t type);
/* For a core's own notes. Linux divides their types between two owners, which other writers mix
 * up. */
bool note_is_of_core(const struct note *note, uint32_t type);
