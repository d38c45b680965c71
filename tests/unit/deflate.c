/* gzip and zlib streams give the same bytes however they are cut into pieces. */
#include "lib/input/deflate.h"

#include "tests/support/unit.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_MEMBER = 200000, MEMBERS = 4, ROOM = 2 * MEMBERS * MAX_MEMBER };

struct sample {
    uint8_t plain[ROOM], packed[ROOM], out[ROOM];
    size_t plain_size, packed_size;
};

static void put(struct sample *sample, uint64_t value, size_t size)
{
    bytes_encode(sample->packed + sample->packed_size, size, LITTLE_64, value);
    sample->packed_size += size;
}

/* With any of the optional fields: bgzip writes the extra one, and gzip the name. */
static void add_gzip_header(struct sample *sample, uint64_t *seed)
{
    enum { HEADER_CRC = 2, EXTRA = 4, NAME = 8, COMMENT = 16 };
    size_t start = sample->packed_size;
    uint64_t flags = next_random(seed) & (HEADER_CRC | EXTRA | NAME | COMMENT);

    put(sample, 0x088b1f | flags << 24, 8);
    put(sample, 0x0300, 2);
    if (flags & EXTRA)
        put(sample, 0x0102000243420006, 8);
    if (flags & NAME)
        put(sample, 0x65726f63, 5);
    if (flags & COMMENT)
        put(sample, 0x6968, 3);
    if (flags & HEADER_CRC)
        put(sample, gzip_checksum(0, sample->packed + start, sample->packed_size - start), 2);
}

static void add_member(struct sample *sample, bool is_gzip, uint64_t *seed)
{
    struct libdeflate_compressor *compressor =
        libdeflate_alloc_compressor((int)(next_random(seed) % 10));
    size_t size = next_random(seed) % MAX_MEMBER >> next_random(seed) % 18;
    uint8_t *plain = sample->plain + sample->plain_size;

    for (size_t i = 0; i < size; i++)
        plain[i] = i > 40000 && i / 300 % 2 ? plain[i - 32000] : (uint8_t)(next_random(seed) % 7);
    sample->plain_size += size;
    if (is_gzip)
        add_gzip_header(sample, seed);
    sample->packed_size += (is_gzip ? libdeflate_deflate_compress : libdeflate_zlib_compress)(
        compressor, plain, size, sample->packed + sample->packed_size, ROOM - sample->packed_size);
    if (is_gzip)
        put(sample, gzip_checksum(0, plain, size) | (uint64_t)size << 32, 8);
    libdeflate_free_compressor(compressor);
}

static size_t piece(uint64_t *seed, uint64_t bits)
{
    return 1 + next_random(seed) % (1u << bits);
}

/* Returns how many frames ended, or -1 on damage. */
static int run_in_pieces(struct sample *sample, const struct codec *codec, uint64_t *seed)
{
    uint64_t in_bits = next_random(seed) % 18, out_bits = 6 + next_random(seed) % 12;
    void *state = codec->create();
    size_t read = 0, written = 0;
    int frames = 0;

    for (bool moving = true; moving && frames >= 0;) {
        size_t in_size = piece(seed, in_bits), out_size = piece(seed, out_bits);
        struct codec_buffers buffers = {sample->packed + read,
                                        MIN(in_size, sample->packed_size - read),
                                        sample->out + written, MIN(out_size, ROOM - written)};
        enum codec_result result = codec->run(state, &buffers);
        read += buffers.in_size;
        written += buffers.out_size;
        frames = result == CODEC_DAMAGED ? -1 : frames + (result == CODEC_FRAME_END);
        moving = buffers.in_size || buffers.out_size;
    }
    codec->destroy(state);
    if (frames >= 0) {
        assert_int_equal(written, sample->plain_size);
        assert_memory_equal(sample->out, sample->plain, written);
    }
    return frames;
}

static void check(bool is_gzip, int members)
{
    static struct sample sample;
    uint64_t seed = 0x5eed;

    for (int round = 0; round < 150; round++) {
        sample.plain_size = sample.packed_size = 0;
        for (int i = 0; i < members; i++)
            add_member(&sample, is_gzip, &seed);
        const struct codec *codec =
            is_gzip ? codec_for(sample.packed, sample.packed_size) : &codec_zlib;
        assert_int_equal(run_in_pieces(&sample, codec, &seed), members);

        sample.packed[sample.packed_size - 1 - next_random(&seed) % (is_gzip ? 8 : 4)] ^= 1;
        assert_int_equal(run_in_pieces(&sample, codec, &seed), -1);
    }
}

TEST(gzip_members_one_after_another)
{
    check(true, MEMBERS);
}

TEST(a_zlib_stream)
{
    check(false, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_members_one_after_another),
        cmocka_unit_test(a_zlib_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
