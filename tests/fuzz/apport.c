/* Input: an Apport file or a compressed stream. It must read the same in pieces of any size. */
#include "lib/input/source.h"
#include "tests/fuzz/fuzz.h"

#include <xxhash.h>

enum { MAX_OUTPUT = 256 << 10 };

/* Returns a hash of the contents, or 0 on failure. */
static uint64_t unwrap(struct bytes input, size_t step)
{
    static uint8_t output[MAX_OUTPUT];
    struct fuzz_stream stream = {input, input, step};
    struct inquest_error failure = {0};
    struct source *source =
        source_open(&(struct inquest_reader){&stream, fuzz_stream_read}, &failure);
    size_t done = 0, size;

    assert(source);
    while ((size = source_fill(source, 1)) && size <= MAX_OUTPUT - done) {
        memcpy(output + done, source->at, size);
        source->at += size;
        done += size;
    }
    source_destroy(source);
    assert(!failure.kind || *failure.message);
    return failure.kind || size ? 0 : XXH3_64bits(output, done);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t whole = unwrap(fuzz_input(data, size), SIZE_MAX),
             piecemeal = unwrap(fuzz_input(data, size), 1 + size % 61);

    assert(whole == piecemeal || !whole || !piecemeal);
    return 0;
}
