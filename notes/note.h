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
