/* Random access to bytes that arrive in order, in bounded memory. The head of the stream and the
 * extents named to stream_load() stay in memory. Anything else is read again if the stream can be
 * rewound, and comes from a temporary file if it cannot. */
#pragma once

#include "lib/base/array.h"
#include "lib/input/input.h"

struct stream *stream_create(const struct inquest_reader *reader);
void stream_destroy(struct stream *stream);

size_t stream_read(struct stream *stream, uint64_t offset, void *buffer, size_t size);
bool stream_is_at_hand(const struct stream *stream, uint64_t offset);

/* From now on, every pass over the stream tells the options' `progress` how far it is. */
void stream_expect(struct stream *stream, uint64_t size, const struct inquest_options *options);

/* A large extent that is worth spilling only until the temporary file has `allowance` bytes. */
struct bulk {
    struct extent extent;
    uint64_t allowance;
};

struct stream_plan {
    ARRAY(struct extent) kept; /* they may overlap */
    bool spills;               /* reads will be scattered, so the rest goes to the file at once */
    ARRAY(struct bulk) bulk;   /* by offset */
};

/* Reads on to the expected size. Returns the real size. */
uint64_t stream_load(struct stream *stream, struct stream_plan *plan);
/* For when that is learnt after loading: the next pass fills the temporary file. */
void stream_expect_scattered_reads(struct stream *stream);

bool stream_failed(const struct stream *stream, struct inquest_error *error);

/* If a read wanted bytes that had been dropped, says why they were. */
const char *stream_loss(const struct stream *stream);

/* Of a loaded stream; NULL unless it is an Apport file with that field. */
const char *stream_apport_field(const struct stream *stream, const char *key);
