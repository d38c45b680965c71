/* The bytes of a file or of a member once they are decompressed, and what they seem to be. */
#pragma once

#include "lib/input/identify.h"
#include "lib/input/source.h"
#include "lib/input/spill_file.h"

struct content {
    struct inquest_reader reader; /* it must be able to rewind */
    struct source *source;
    struct inquest_error failure; /* of the reader or a decompressor, so far */
    struct format format;
    bool is_compressed;
    bool starts_with_zeros;
    bool seems_all_zeros; /* as far as one buffer shows */
    bool is_empty_archive, is_debian_package;
    bool is_tiny; /* too short for a magic number */
};

/* Starts from the first byte, also when it is open already. Only `reader` need be set. */
bool content_open(struct content *content);
void content_close(struct content *content);

/* Gives the next bytes, in place. 0 at the end. */
size_t content_next(struct content *content, const void **bytes);

/* Reads on by about `limit` bytes at most, so that checksums are verified. False if the bytes are
 * damaged or cut short. */
bool content_verify(struct content *content, uint64_t limit, struct inquest_error *error);

/* For content that is still at its start: is it an ELF program, library or debug file? */
bool content_is_binary(const struct content *content, const char *path);

/* For content that is still at its start: its text, for the caller to free. NULL unless it is text
 * of less than `limit` bytes, which is SOURCE_BUFFER_SIZE at most. */
char *content_short_text(const struct content *content, size_t limit);

/* Writes the rest to an empty temporary file, whose `end` is then the size. */
bool content_copy(struct content *content, struct spill_file *copy, struct inquest_error *error);

/* Reads a plain file, and can rewind. */
struct file_reader {
    int fd;
    _Atomic uint64_t *heartbeat;
    uint64_t position;
};
struct inquest_reader file_reader(struct file_reader *file);

/* Copies a pipe, as it is, to a temporary file that only the room on its disk limits. Returns the
 * descriptor, or -1. */
int pipe_copy(int fd, struct inquest_error *error);
