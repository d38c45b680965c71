/* An input that is an architecture, a byte of flags, two for the offset of the pc, then machine
 * code. */
#pragma once

#include "lib/unwind/locator/trace.h"
#include "tests/fuzz/fuzz.h"

enum { BASE = 0x10000 };
enum { IN_CALL = 1, HAS_SYMBOL = 2, SECOND_MODE = 4, HAS_HANDLERS = 8 };

struct program {
    struct bytes bytes;
    struct function_bounds bounds;
    struct position position;
    unsigned flags;
};

static size_t read_code(void *program, uint64_t address, void *buffer, size_t size)
{
    struct bytes bytes = bytes_from(((struct program *)program)->bytes, address - BASE);

    size = MIN(size, bytes_left(&bytes));
    memcpy(buffer, bytes.at, size);
    return size;
}

static bool read_pointer(void *program, uint64_t address, uint64_t *pointer)
{
    struct bytes bytes = bytes_from(((struct program *)program)->bytes, address - BASE);

    *pointer = bytes_word(&bytes);
    return !bytes.failed;
}

static struct function_bounds function_at(void *program, uint64_t address)
{
    (void)address;
    return ((struct program *)program)->bounds;
}

static struct code program_read(struct program *program, const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    const struct arch *arch = fuzz_take_arch(&input);
    unsigned flags = bytes_u8(&input), offset = bytes_u16(&input);
    uint64_t start = BASE + (arch->mode_flag && flags & SECOND_MODE),
             end = start + bytes_left(&input);

    *program = (struct program){input,
                                {flags & HAS_SYMBOL, start, end, start},
                                {start + offset % (end - start + 1), flags & IN_CALL},
                                flags};
    return (struct code){arch, {read_code, program}, function_at, read_pointer};
}
