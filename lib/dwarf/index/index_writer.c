#include "lib/dwarf/index/index_writer.h"

#include "lib/base/io.h"

#include <sys/param.h>

enum { BUFFER_SIZE = 64 * INDEX_BLOCK_SIZE };

void index_writer_init(struct index_writer *writer, int fd, const struct elf_file *file)
{
    *writer = (struct index_writer){
        fd, .header = {INDEX_VERSION, .stamp = file->stamp, .build = index_build_hash(file)},
        .buffer = malloc(BUFFER_SIZE)};
    writer->has_failed = !writer->buffer || !ARRAY_PUSH(&writer->checksums, 0);
}

void index_writer_deinit(struct index_writer *writer)
{
    free(writer->buffer);
    free(writer->checksums.items);
}

static void flush(struct index_writer *writer)
{
    size_t size = roundup(writer->buffered, INDEX_BLOCK_SIZE);

    if (writer->has_failed)
        return;
    memset(writer->buffer + writer->buffered, 0, size - writer->buffered);
    writer->buffered = 0;
    writer->has_failed = !write_at(writer->fd, writer->buffer, size,
                                   (uint64_t)writer->checksums.count * INDEX_BLOCK_SIZE);
    for (size_t at = 0; at < size; at += INDEX_BLOCK_SIZE) {
        uint64_t checksum = index_block_checksum(&writer->header.stamp, writer->checksums.count,
                                                 writer->buffer + at);
        writer->has_failed |= !ARRAY_PUSH(&writer->checksums, checksum);
    }
}

static void append(struct index_writer *writer, const uint8_t *data, size_t size)
{
    for (size_t done = 0, piece; done < size && !writer->has_failed; done += piece) {
        piece = MIN(size - done, BUFFER_SIZE - writer->buffered);
        memcpy(writer->buffer + writer->buffered, data + done, piece);
        if ((writer->buffered += piece) == BUFFER_SIZE)
            flush(writer);
    }
}

void index_writer_start_part(struct index_writer *writer, const char *name)
{
    struct index_entry *part = writer->part ? writer->part + 1 : writer->header.parts;

    flush(writer);
    if (part == writer->header.parts + MAX_INDEX_PARTS) {
        writer->has_failed = true;
        return;
    }
    memcpy(part->name, name, strnlen(name, sizeof part->name));
    part->first_block = writer->checksums.count;
    writer->part = part;
}

void index_writer_add(struct index_writer *writer, const void *data, size_t size)
{
    append(writer, data, size);
    writer->part->size += size;
}

bool index_writer_seal(struct index_writer *writer, bool is_finished)
{
    flush(writer);
    size_t count = writer->checksums.count;

    /* They go through the buffer, so that after a later seal they are blocks like any other. */
    for (size_t i = 0; i < count; i++) {
        uint64_t checksum = writer->checksums.items[i];
        append(writer, (const uint8_t *)&checksum, sizeof checksum);
    }
    flush(writer);
    writer->header.block_count = count;
    writer->header.is_finished = is_finished;
    writer->header.checksum = index_header_checksum(&writer->header);
    return !writer->has_failed && write_at(writer->fd, &writer->header, sizeof writer->header, 0);
}
