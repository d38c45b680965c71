/* Random access to bytes that arrive in order, in bounded memory. The head of the stream and the
 * extents named to stream_load() stay in memory. Anything else is read again if the stream can be
 * rewound, and comes from a temporary file if it cannot. */
#pragma once

#include "lib/input/input.h"

struct stream *stream_create(const struct inquest_reader *reader);
void stream_destroy(struct stream *stream);

size_t stream_read(struct stream *stream, uint64_t offset, void *buffer, size_t size);
bool stream_is_at_hand(const struct stream *stream, uint64_t offset);

/* From now on, every pass over the stream tells the options' `progress` how far it is. */
void stream_expect(struct stream *stream, uint64_t size, const struct inquest_options *options);

/* Reads on to the expected size, keeping the extents, which may overlap. Returns the real size. */
uint64_t stream_load(struct stream *stream, struct extent *extents, size_t count);

bool stream_failed(const struct stream *stream, struct inquest_error *error);

/* If a read wanted bytes that had been dropped, says why they were. */
const char *stream_loss(const struct stream *stream);
