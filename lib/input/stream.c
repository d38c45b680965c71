#include "lib/input/stream.h"

#include "lib/base/bisect.h"
#include "lib/base/io.h"
#include "lib/input/source.h"
#include "lib/input/spill_file.h"

#include <sys/param.h>

enum {
    HEAD_SIZE = 1 << 20,
    WINDOW_SIZE = 4 << 20,
    /* Each rewind costs a pass over the stream. The pass after so many fills the spill file, and is
     * the last unless that file cannot take it all. */
    REWINDS_BEFORE_SPILL = 3,
    MAX_REWINDS = 16,
    /* Padding and section headers can follow the last segment. */
    MAX_TRAILER = 64 << 20,
    PIECE_SIZE = 4096,
    WORTH_A_MAPPING = 8 << 20,
};

struct kept {
    uint64_t offset, size;
    uint8_t *bytes;
};

struct stream {
    struct arena arena;
    struct inquest_reader reader;
    struct inquest_error failure;
    struct source *source;
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
    uint64_t expected_size;
    uint64_t position;       /* of the source */
    uint64_t furthest;       /* that any pass has reached */
    bool loaded;             /* so `furthest` is the size */
    ARRAY(struct kept) kept; /* by offset, and apart; the head is the first */
    struct kept window;      /* around the latest miss */
    unsigned rewinds;
    bool spilling;
    struct spill_file spill;
    const struct stream_plan *plan; /* while it is being loaded, if that spills */
    ARRAY(struct extent) holes;     /* what the spill file passed over, by offset */
    const char *loss;
    const char *apport_fields;
};

/* Zeroed. A mapping takes memory only where it is written, but the heap has the pages of the core
 * before, which spares a batch a quarter of its time. */
static uint8_t *room_for(struct stream *stream, uint64_t size)
{
    return size < WORTH_A_MAPPING ? arena_allocate(&stream->arena, size, 1)
                                  : arena_reserve(&stream->arena, size);
}

struct stream *stream_create(const struct inquest_reader *reader)
{
    struct stream *stream = calloc(1, sizeof *stream);

    if (!stream)
        return NULL;
    stream->reader = *reader;
    stream->spill = SPILL_FILE_INIT;
    stream->spilling = !reader->rewind;
    stream->source = source_open(reader, &stream->failure);
    uint8_t *head = room_for(stream, HEAD_SIZE);
    stream->window.bytes = arena_reserve(&stream->arena, WINDOW_SIZE);
    if (!stream->source || !head || !stream->window.bytes ||
        !ARRAY_PUSH(&stream->kept, (struct kept){0, HEAD_SIZE, head})) {
        stream_destroy(stream);
        return NULL;
    }
    return stream;
}

void stream_destroy(struct stream *stream)
{
    if (!stream)
        return;
    source_destroy(stream->source);
    spill_file_deinit(&stream->spill);
    free(stream->kept.items);
    free(stream->holes.items);
    arena_deinit(&stream->arena);
    free(stream);
}

void stream_expect(struct stream *stream, uint64_t size, const struct inquest_options *options)
{
    stream->expected_size = size;
    stream->progress = options->progress;
    stream->progress_context = options->context;
}

static void report_progress(const struct stream *stream, uint64_t done)
{
    if (stream->progress)
        stream->progress(stream->progress_context, MIN(done, stream->expected_size),
                         stream->expected_size);
}

/* The first kept extent that ends after `offset`, or NULL. */
static const struct kept *kept_from(const struct stream *stream, uint64_t offset)
{
    const struct kept *kept = stream->kept.items;
    size_t passed = COUNT_LEADING(stream->kept.count, i, kept[i].offset + kept[i].size <= offset);

    return passed < stream->kept.count ? &kept[passed] : NULL;
}

/* The first hole that ends after `offset`, or NULL. */
static const struct extent *hole_from(const struct stream *stream, uint64_t offset)
{
    const struct extent *holes = stream->holes.items;
    size_t passed =
        COUNT_LEADING(stream->holes.count, i, holes[i].offset + holes[i].size <= offset);

    return passed < stream->holes.count ? &holes[passed] : NULL;
}

static bool is_in_hole(const struct stream *stream, uint64_t offset)
{
    const struct extent *hole = hole_from(stream, offset);
    return hole && hole->offset <= offset;
}

static bool is_spilled(const struct stream *stream, uint64_t offset)
{
    return offset < stream->spill.end && !is_in_hole(stream, offset);
}

bool stream_is_at_hand(const struct stream *stream, uint64_t offset)
{
    const struct kept *kept = kept_from(stream, offset);
    return (kept && kept->offset <= offset) ||
           (stream->spilling && !stream->spill.stopped && !is_in_hole(stream, offset));
}

/* Pages of zeros are never touched, so they take no memory. */
static void copy_sparsely(uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        size_t piece = MIN(PIECE_SIZE, size - done);
        if (!is_all_zero(from + done, piece))
            memcpy(to + done, from + done, piece);
    }
}

/* False when out of memory. */
static bool add_hole(struct stream *stream, uint64_t offset, uint64_t size)
{
    struct extent *last =
        stream->holes.count ? &stream->holes.items[stream->holes.count - 1] : NULL;

    if (!last || last->offset + last->size != offset)
        return ARRAY_PUSH(&stream->holes, (struct extent){offset, size});
    last->size += size;
    return true;
}

static bool is_worth_spilling(const struct stream *stream, uint64_t offset, size_t size)
{
    if (!stream->plan)
        return true;
    const struct bulk *bulk = stream->plan->bulk.items;
    size_t begun = COUNT_LEADING(stream->plan->bulk.count, i, bulk[i].extent.offset <= offset);
    bulk = begun ? &bulk[begun - 1] : NULL;
    return !bulk || offset + size > bulk->extent.offset + bulk->extent.size ||
           stream->spill.written < bulk->allowance;
}

/* Moves on by at most `limit` bytes, which it keeps, spills or drops, and returns in place. */
static size_t stream_advance(struct stream *stream, uint64_t limit, const uint8_t **passed)
{
    uint64_t offset = stream->position;
    const struct kept *kept = kept_from(stream, offset);
    size_t size = stream->source ? source_fill(stream->source, 1) : 0;

    size = MIN(size, limit);
    if (!size)
        return 0;
    *passed = stream->source->at;
    if (kept && kept->offset <= offset) {
        size = MIN(size, kept->offset + kept->size - offset);
        copy_sparsely(kept->bytes + (offset - kept->offset), *passed, size);
    } else {
        size = kept ? MIN(size, kept->offset - offset) : size;
        if (stream->spilling &&
            (is_worth_spilling(stream, offset, size) || !add_hole(stream, offset, size)))
            spill_file_write(&stream->spill, offset, *passed, size);
    }
    stream->source->at += size;
    stream->position += size;
    stream->furthest = MAX(stream->furthest, stream->position);
    report_progress(stream, stream->position);
    return size;
}

static void stream_rewind(struct stream *stream)
{
    source_destroy(stream->source);
    stream->source = NULL;
    stream->position = 0;
    stream->spilling = ++stream->rewinds > REWINDS_BEFORE_SPILL;
    /* The plan was wrong about what could be left out. What the file has stays right. */
    if (stream->rewinds == REWINDS_BEFORE_SPILL + 1) {
        stream->spill = (struct spill_file){stream->spill.fd};
        stream->holes.count = 0;
    }
    if (stream->reader.rewind(stream->reader.context))
        stream->source = source_open(&stream->reader, &stream->failure);
}

static size_t read_ahead(struct stream *stream, uint64_t offset, uint8_t *buffer, size_t size)
{
    const uint8_t *passed;
    size_t done = 0, got;

    while (stream->position < offset)
        if (!stream_advance(stream, offset - stream->position, &passed))
            return 0;
    for (; done < size && (got = stream_advance(stream, size - done, &passed)); done += got)
        memcpy(buffer + done, passed, got);
    return done;
}

static size_t read_kept(const struct kept *kept, uint64_t offset, void *buffer, size_t size)
{
    if (offset < kept->offset || offset - kept->offset >= kept->size)
        return 0;
    size = MIN(size, kept->size - (offset - kept->offset));
    memcpy(buffer, kept->bytes + (offset - kept->offset), size);
    return size;
}

static bool is_worth_rewinding(const struct stream *stream, uint64_t offset)
{
    return stream->reader.rewind && stream->rewinds < MAX_REWINDS && !is_spilled(stream, offset) &&
           (!stream->spilling || stream->spill.stopped || is_in_hole(stream, offset));
}

/* Reads bytes that went by and were not kept. */
static size_t read_dropped(struct stream *stream, uint64_t offset, uint8_t *buffer, size_t size)
{
    size_t got = read_kept(&stream->window, offset, buffer, size);

    if (got)
        return got;
    if (offset < stream->position && is_worth_rewinding(stream, offset))
        stream_rewind(stream);
    if (is_spilled(stream, offset)) {
        const struct extent *hole = hole_from(stream, offset);
        got = spill_file_read(&stream->spill, offset, buffer,
                              hole ? MIN(size, hole->offset - offset) : size);
    } else if (offset >= stream->position) {
        /* What is wanted next is usually close by, and more often above than below. */
        stream->window.offset = offset - MIN(offset - stream->position, WINDOW_SIZE / 4);
        stream->window.size =
            read_ahead(stream, stream->window.offset, stream->window.bytes, WINDOW_SIZE);
        got = read_kept(&stream->window, offset, buffer, size);
        report_progress(stream, UINT64_MAX);
    }
    if (!got)
        stream->loss = stream->spill.stopped ? stream->spill.stopped : "it could not be read again";
    return got;
}

static size_t read_part(struct stream *stream, uint64_t offset, uint8_t *buffer, size_t size)
{
    if (offset >= stream->furthest)
        return stream->loaded ? 0 : read_ahead(stream, offset, buffer, size);

    const struct kept *kept = kept_from(stream, offset);
    size = MIN(size, stream->furthest - offset);
    if (kept && kept->offset <= offset)
        return read_kept(kept, offset, buffer, size);
    return read_dropped(stream, offset, buffer, kept ? MIN(size, kept->offset - offset) : size);
}

size_t stream_read(struct stream *stream, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0, got;

    while (done < size &&
           (got = read_part(stream, offset + done, (uint8_t *)buffer + done, size - done)))
        done += got;
    return done;
}

/* Without the memory for them, the extents are dropped like the rest. */
static void keep_extents(struct stream *stream, struct extent *extents, size_t count)
{
    uint64_t total = 0, covered = MAX(HEAD_SIZE, stream->position);

    qsort(extents, count, sizeof *extents, extent_compare);
    for (size_t i = 0; i < count; i++) {
        uint64_t end = MAX(covered, extents[i].offset + extents[i].size);
        extents[i].offset = MAX(covered, extents[i].offset);
        extents[i].size = end - extents[i].offset;
        total += extents[i].size;
        covered = end;
    }
    uint8_t *bytes = room_for(stream, total);
    for (size_t i = 0; bytes && i < count; bytes += extents[i++].size)
        if (extents[i].size)
            ARRAY_PUSH(&stream->kept, (struct kept){extents[i].offset, extents[i].size, bytes});
}

uint64_t stream_load(struct stream *stream, struct stream_plan *plan)
{
    struct extent *extents = plan->kept.items;
    size_t count = plan->kept.count;
    const uint8_t *passed;

    /* gdb writes the notes last, so the stacks have gone by already. */
    for (size_t i = 0; i < count && !stream->spilling; i++)
        if (MAX(extents[i].offset, HEAD_SIZE) < stream->position)
            stream_rewind(stream);
    if (count)
        keep_extents(stream, extents, count);
    if (plan->spills && !stream->spilling && add_hole(stream, 0, stream->position)) {
        stream->spilling = true;
        stream->plan = plan;
    }
    /* Reading to the very end has the checksums verified, and spares the writer a broken pipe. */
    while (stream->position < stream->expected_size + MAX_TRAILER &&
           stream_advance(stream, UINT64_MAX, &passed))
        ;
    report_progress(stream, UINT64_MAX);
    stream->plan = NULL;
    stream->loaded = true;
    /* A rewind would lose them. */
    const char *fields = apport_fields(stream->source);
    char *copy = fields ? arena_allocate(&stream->arena, APPORT_FIELDS_SIZE, 1) : NULL;
    stream->apport_fields = copy ? memcpy(copy, fields, APPORT_FIELDS_SIZE) : NULL;
    return stream->furthest;
}

void stream_expect_scattered_reads(struct stream *stream)
{
    if (!stream->spilling && !stream->spill.end)
        stream->rewinds = MAX(stream->rewinds, REWINDS_BEFORE_SPILL);
}

bool stream_failed(const struct stream *stream, struct inquest_error *error)
{
    if (stream->failure.kind)
        *error = stream->failure;
    return stream->failure.kind;
}

const char *stream_loss(const struct stream *stream)
{
    return stream->loss;
}

const char *stream_apport_field(const struct stream *stream, const char *key)
{
    return apport_field(stream->apport_fields, key);
}
