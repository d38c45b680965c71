/* Random access to a core's bytes, however they are stored. */
#pragma once

#include "lib/base/error.h"

struct extent {
    uint64_t offset, size;
};

/* By offset, for qsort. */
static inline int extent_compare(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return COMPARE(a->offset, b->offset);
}

struct input {
    int fd;                /* -1 for a reader */
    struct stream *stream; /* NULL for a plain file */
    uint64_t size;         /* of a stream, known once it is loaded */
    uint64_t modified;     /* in nanoseconds since 1970; 0 unless it is a file */
    uint64_t position;     /* in a compressed file */
    /* For a live process: what stands in for it, and where to note what is read. May be NULL. */
    struct memory_copy *copy;
    struct page_log *log;
};

/* `input` must not move afterwards. It takes its own copy of the descriptor. */
bool input_init_fd(struct input *input, int fd, struct inquest_error *error);
bool input_init_reader(struct input *input, const struct inquest_reader *reader,
                       struct inquest_error *error);
void input_deinit(struct input *input);

/* Returns how many bytes were there. */
size_t input_read(struct input *input, uint64_t offset, void *buffer, size_t size);

/* Can the byte be read without a further pass over a stream? */
bool input_is_at_hand(const struct input *input, uint64_t offset);

/* Copies out what stopped the input early, if anything did. */
bool input_failed(const struct input *input, struct inquest_error *error);
