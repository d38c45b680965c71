#include "notes/note.h"

#include <elf.h>
#include <sys/param.h>

static void skip_padding(struct bytes *bytes, const uint8_t *start, size_t alignment)
{
    size_t used = (size_t)(bytes->at - start);
    bytes_skip(bytes, roundup(used, alignment) - used);
}

bool note_next(struct bytes *bytes, size_t alignment, struct note *note)
{
    struct bytes rest = *bytes;
    uint32_t owner_size = bytes_u32(&rest), body_size = bytes_u32(&rest);

    note->type = bytes_u32(&rest);
    note->owner = bytes_take(&rest, owner_size);
    skip_padding(&rest, bytes->at, alignment);
    note->body = bytes_take(&rest, body_size);
    if (rest.failed)
        return false;
    /* The last note may lack its padding. */
    skip_padding(&rest, bytes->at, alignment);
    bytes->at = rest.at;
    return true;
}

uint64_t note_peek(struct bytes bytes, size_t alignment, uint32_t *type)
{
    uint64_t owner_size = bytes_u32(&bytes), body_size = bytes_u32(&bytes);

    *type = bytes_u32(&bytes);
    return roundup(sizeof(Elf32_Nhdr) + owner_size, alignment) + roundup(body_size, alignment);
}

bool note_is(const struct note *note, const char *owner, uint32_t type)
{
    const char *name = (const char *)note->owner.at;
    size_t length = strnlen(name, bytes_left(&note->owner));

    return note->type == type && length == strlen(owner) && memcmp(name, owner, length) == 0;
}

bool note_is_of_core(const struct note *note, uint32_t type)
{
    return note_is(note, "CORE", type) || note_is(note, "LINUX", type);
}
