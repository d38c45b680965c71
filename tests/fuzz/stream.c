/* Input: a byte of flags, a count of extents to keep, those extents, then extents to read. The
 * stream is made up, and longer than all that is kept of it unasked. */
#include "lib/input/stream.h"

#include "tests/fuzz/fuzz.h"

enum { STREAM_SIZE = 8 << 20, MARK_INTERVAL = 70001, MAX_READ = 1 << 17, MAX_KEPT = 8 };
enum { CAN_REWIND = 1, HAS_SPOOL = 2, READS_BEFORE_LOADING = 4 };

/* Mostly zeros, which cost the spool nothing. */
static size_t make_up(uint64_t offset, uint8_t *buffer, size_t size)
{
    size = MIN(size, STREAM_SIZE - MIN(offset, STREAM_SIZE));
    memset(buffer, 0, size);
    for (uint64_t at = roundup(offset, MARK_INTERVAL); at < offset + size; at += MARK_INTERVAL)
        buffer[at - offset] = (uint8_t)(at / MARK_INTERVAL + 1);
    return size;
}

static ssize_t read_next(void *context, void *buffer, size_t size)
{
    uint64_t *position = context;

    size = make_up(*position, buffer, size);
    *position += size;
    return (ssize_t)size;
}

static bool start_again(void *position)
{
    *(uint64_t *)position = 0;
    return true;
}

static struct extent take_extent(struct bytes *input)
{
    uint64_t offset = bytes_u32(input) % (STREAM_SIZE + MAX_READ);
    return (struct extent){offset, 2 * (uint64_t)bytes_u16(input)};
}

static void check_read(struct stream *stream, struct extent extent, bool has_spool)
{
    static uint8_t got[MAX_READ], expected[MAX_READ];
    size_t size = stream_read(stream, extent.offset, got, extent.size);

    assert(size == make_up(extent.offset, expected, extent.size) ||
           (!has_spool && stream_loss(stream)));
    assert(memcmp(got, expected, size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, MIN(size, 200));
    unsigned flags = bytes_u8(&input), count = bytes_u8(&input) % MAX_KEPT;
    uint64_t position = 0;
    struct stream *stream = stream_create(
        &(struct inquest_reader){&position, read_next, flags & CAN_REWIND ? start_again : NULL});
    struct extent kept[MAX_KEPT];
    bool spills = bytes_u8(&input) % 2;
    struct bulk bulk = {take_extent(&input)};

    setenv("TMPDIR", flags & HAS_SPOOL ? "/var/tmp" : "/nonexistent", true);
    for (size_t i = 0; i < count; i++)
        kept[i] = take_extent(&input);
    for (size_t i = 0; flags & READS_BEFORE_LOADING && i < flags >> 5; i++)
        check_read(stream, take_extent(&input), flags & HAS_SPOOL);
    stream_expect(stream, STREAM_SIZE, &(struct inquest_options){0});
    bulk.extent.size *= 256;
    assert(stream_load(stream, &(struct stream_plan){{kept, count}, spills, {&bulk, 1}}) ==
           STREAM_SIZE);
    if (bytes_u8(&input) % 2)
        stream_expect_scattered_reads(stream);
    while (bytes_left(&input))
        check_read(stream, take_extent(&input), flags & HAS_SPOOL);
    stream_destroy(stream);
    return 0;
}
