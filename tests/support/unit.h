/* cmocka, with what its header needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* What cmocka 2 would have us use instead is not in cmocka 1. */
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#include <cmocka.h>

#include "notes/bytes.h"

#define LITTLE_64 ((struct byte_format){.word_size = 8})
#define LITTLE_32 ((struct byte_format){.word_size = 4})
#define BIG_64 ((struct byte_format){.word_size = 8, .big_endian = true})

/* A cursor over the bytes listed, which live to the end of the enclosing block. */
#define BYTES(format, ...) \
    bytes_over((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}), format)

#define TEST(name) static void name(void **state __attribute__((unused)))

/* xorshift64: the same numbers on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    return *seed ^= *seed << 17;
}
