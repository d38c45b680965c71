#include "lib/process/core_notes.h"

#include "lib/base/cleanup.h"
#include "lib/process/foreign.h"

#include <sys/param.h>

enum { MAX_FILE_NOTE_SIZE = 256 << 20, NOTE_BUFFER_SIZE = 64 << 10, NOTE_ALIGNMENT = 4 };

static bool add_note(struct note_reader *reader, const struct note *note)
{
    if (foreign_note(note, reader->error))
        return false;
    switch (notes_add(&reader->snapshot->notes, note)) {
    case NOTES_NO_MEMORY:
        return error_no_memory(reader->error);
    case NOTES_TOO_MANY_THREADS:
        return error_set(reader->error, INQUEST_ERROR_LIMIT,
                         "this core has more threads than the limit of %d", NOTES_MAX_THREADS);
    default:
        return true;
    }
}

/* Notes are read in pieces: with vector registers, those of many threads run to gigabytes. */
struct note_buffer {
    struct extent unread;
    uint8_t *bytes;
    size_t held, capacity;
};

static size_t read_note_bytes(struct note_reader *reader, struct note_buffer *buffer,
                              uint64_t limit)
{
    uint8_t *end = buffer->bytes + buffer->held;
    size_t room = MIN(buffer->capacity - buffer->held, limit);
    size_t got = input_read(&reader->snapshot->input, buffer->unread.offset, end,
                            MIN(room, buffer->unread.size));

    XXH3_128bits_update(reader->hash, end, got);
    buffer->unread.offset += got;
    buffer->unread.size -= got;
    return got;
}

/* For a note that fills the buffer. Of those that are of use, only NT_FILE can be so large. */
static bool grow_buffer_or_skip_note(struct note_reader *reader, struct note_buffer *buffer)
{
    uint32_t type;
    uint64_t size =
        note_peek(bytes_over(buffer->bytes, buffer->held, reader->snapshot->header.format),
                  NOTE_ALIGNMENT, &type);
    uint64_t rest = size - buffer->held;

    if (type == NT_FILE && size <= MAX_FILE_NOTE_SIZE) {
        uint8_t *larger = realloc(buffer->bytes, buffer->capacity *= 2);
        buffer->bytes = larger ? larger : buffer->bytes;
        return larger || error_no_memory(reader->error);
    }
    buffer->held = 0;
    for (size_t got; (got = read_note_bytes(reader, buffer, rest));)
        rest -= got;
    reader->incomplete |= rest >= NOTE_ALIGNMENT || type == NT_FILE || type == NT_PRSTATUS;
    return true;
}

static void note_buffer_deinit(struct note_buffer *buffer)
{
    free(buffer->bytes);
}

static bool read_notes(struct note_reader *reader, struct extent extent)
{
    CLEANUP(note_buffer_deinit)
    struct note_buffer buffer = {extent, malloc(NOTE_BUFFER_SIZE), 0, NOTE_BUFFER_SIZE};
    struct note note;

    if (!buffer.bytes)
        return error_no_memory(reader->error);
    for (size_t got; (got = read_note_bytes(reader, &buffer, UINT64_MAX));) {
        struct bytes bytes =
            bytes_over(buffer.bytes, buffer.held + got, reader->snapshot->header.format);
        while (note_next(&bytes, NOTE_ALIGNMENT, &note)) {
            /* No note lacks an owner: these are zeros, and the rest may be a terabyte of them. */
            if (!bytes_left(&note.owner))
                return true;
            if (!add_note(reader, &note))
                return false;
        }
        buffer.held = bytes_left(&bytes);
        memmove(buffer.bytes, bytes.at, buffer.held);
        if (buffer.held == buffer.capacity && !grow_buffer_or_skip_note(reader, &buffer))
            return false;
    }
    reader->incomplete |= buffer.held || buffer.unread.size;
    return true;
}

/* Notes are read once, and front to back, however many headers point at them. */
static void separate_note_extents(struct snapshot *snapshot)
{
    struct extent *extents = snapshot->note_extents.items;
    size_t count = 0;

    ARRAY_SORT(&snapshot->note_extents, extent_compare);
    ARRAY_FOR_EACH (extent, &snapshot->note_extents)
        if (!count || extent->offset >= extents[count - 1].offset + extents[count - 1].size)
            extents[count++] = *extent;
    snapshot->note_extents.count = count;
}

bool note_reader_run(struct note_reader *reader)
{
    separate_note_extents(reader->snapshot);
    ARRAY_FOR_EACH (extent, &reader->snapshot->note_extents)
        if (!read_notes(reader, *extent))
            return false;
    return true;
}
