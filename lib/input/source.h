/* Bytes that can only be read in order. Sources stack: a decompressor reads from another source. */
#pragma once

#include "lib/base/error.h"

enum { SOURCE_BUFFER_SIZE = 128 << 10 };

struct source {
    /* Returns 0 at the end, with `failure` set if that came too early. */
    size_t (*produce)(struct source *source, uint8_t *buffer, size_t size);
    void (*release)(struct source *source);
    struct source *inner;
    struct inquest_error *failure;
    bool ended;
    bool is_cut;                /* it ended inside a frame, so its checksum was never seen */
    uint8_t *buffer, *at, *end; /* the unread bytes are from `at` to `end` */
};

/* Unwraps whatever compression and containers the reader's bytes are in. */
struct source *source_open(const struct inquest_reader *reader, struct inquest_error *failure);
void source_destroy(struct source *source);

/* Makes at least `size` bytes available, unless the end comes first. Returns how many there are. */
size_t source_fill(struct source *source, size_t size);

/* For the kinds of source: allocates a struct that starts with `struct source`. */
void *source_create(size_t size, struct source *inner, struct inquest_error *failure);

/* For the kinds of source. The first failure stands: those of outer layers follow from it. */
#define SOURCE_FAIL(source, ...) \
    ((source)->failure->kind ? (void)0 : (void)error_set((source)->failure, __VA_ARGS__))

/* Each returns `inner` if its bytes are of another format, and NULL when out of memory. */
struct source *decompressor_wrap(struct source *inner);
struct source *apport_wrap(struct source *inner);

enum { APPORT_FIELDS_SIZE = 16 << 10 };
/* If one of the layers is an Apport file: its short fields so far, in a block of that size. */
const char *apport_fields(const struct source *source);
/* The last value of a key among those, or NULL. `fields` may be NULL. */
const char *apport_field(const char *fields, const char *key);
