/* Writes the parts of an index one after another. Once anything has failed, the rest does nothing.
 */
#pragma once

#include "lib/base/array.h"
#include "lib/dwarf/index/index_format.h"

struct index_writer {
    int fd;
    bool has_failed;
    struct index_header header;
    struct index_entry *part; /* the one that is being written */
    uint8_t *buffer;
    size_t buffered;
    ARRAY(uint64_t) checksums; /* one for each block that has left the buffer */
};

void index_writer_init(struct index_writer *writer, int fd, const struct elf_file *file);
void index_writer_deinit(struct index_writer *writer);

void index_writer_start_part(struct index_writer *writer, const char *name);
void index_writer_add(struct index_writer *writer, const void *data, size_t size);

/* Writes the header, and so makes what has come so far readable. Unless it `is_finished`, more
 * parts follow, and another seal. */
bool index_writer_seal(struct index_writer *writer, bool is_finished);
