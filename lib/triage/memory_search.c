#include "lib/triage/memory_search.h"

#include "lib/base/cleanup.h"

#include <sys/param.h>

enum { MAX_SEARCHED = 1 << 30, BLOCK_SIZE = 256 << 10 };

/* As the host reads the bytes by which the process stores the number. */
static uint64_t as_stored(uint64_t value, size_t size, struct byte_format format)
{
    uint8_t bytes[8] = {0};

    bytes_encode(bytes, size, format, value);
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* This bypasses the address space, so that a slim core keeps only the pages that had a match. */
void search_writable_memory(const struct triage *triage, const uint64_t values[2], size_t size,
                            memory_match *on_match, void *context)
{
    struct address_space *space = &triage->snapshot->space;
    AUTO_FREE char *block = calloc(BLOCK_SIZE + sizeof(uint64_t), 1);
    uint64_t first = as_stored(values[0], size, space->format),
             second = as_stored(values[1], size, space->format),
             mask = as_stored(UINT64_MAX, size, space->format), searched = 0, found;

    ARRAY_FOR_EACH (piece, &space->pieces) {
        if (!block || !triage_is_writable(triage, piece->start))
            continue;
        for (uint64_t at = piece->start; at < piece->end && searched < MAX_SEARCHED;
             at += BLOCK_SIZE) {
            size_t wanted = MIN(BLOCK_SIZE, piece->end - at);
            size_t got =
                input_read(space->input, piece->offset + (at - piece->start), block, wanted);
            searched += wanted;
            for (size_t i = 0; i + size <= got; i += size) {
                memcpy(&found, block + i, sizeof found);
                if ((found & mask) == first || (found & mask) == second)
                    on_match(triage, at + i, context);
            }
        }
    }
}
