#include "lib/input/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A compressed Apport file holds a compressed core: three layers, and one to spare. */
enum { MAX_LAYERS = 4 };

struct reader_source {
    struct source source;
    struct inquest_reader reader;
};

void *source_create(size_t size, struct source *inner, struct inquest_error *failure)
{
    struct source *source = malloc(size + SOURCE_BUFFER_SIZE);

    if (!source)
        return NULL;
    memset(source, 0, size);
    source->inner = inner;
    source->failure = failure;
    source->buffer = source->at = source->end = (uint8_t *)source + size;
    return source;
}

void source_destroy(struct source *source)
{
    struct source *inner;

    for (; source; source = inner) {
        inner = source->inner;
        if (source->release)
            source->release(source);
        free(source);
    }
}

size_t source_fill(struct source *source, size_t size)
{
    size_t available = (size_t)(source->end - source->at);

    if (available >= size)
        return available;
    source->at = memmove(source->buffer, source->at, available);
    while (available < size && !source->ended) {
        size_t added =
            source->produce(source, source->at + available, SOURCE_BUFFER_SIZE - available);
        source->ended = !added;
        available += added;
    }
    source->end = source->at + available;
    return available;
}

static size_t reader_produce(struct source *source, uint8_t *buffer, size_t size)
{
    const struct inquest_reader *reader = &((struct reader_source *)source)->reader;
    ssize_t got = TEMP_FAILURE_RETRY(reader->read(reader->context, buffer, size));

    if (got >= 0)
        return (size_t)got;
    error_set(source->failure, INQUEST_ERROR_SYSTEM, "cannot read it: %m");
    return 0;
}

struct source *source_open(const struct inquest_reader *reader, struct inquest_error *failure)
{
    struct reader_source *raw = source_create(sizeof *raw, NULL, failure);

    if (!raw)
        return NULL;
    raw->source.produce = reader_produce;
    raw->reader = *reader;

    struct source *source = &raw->source;
    for (int layer = 0; layer <= MAX_LAYERS; layer++) {
        struct source *outer = decompressor_wrap(source);
        if (outer == source)
            outer = apport_wrap(source);
        if (!outer)
            source_destroy(source);
        if (!outer || outer == source)
            return outer;
        source = outer;
    }
    SOURCE_FAIL(source, INQUEST_ERROR_LIMIT,
                "it has more layers of compression than the limit of %d", MAX_LAYERS);
    source->ended = true;
    return source;
}
