/* CPython's three formats of line table. */
#include "lib/runtimes/python/reader.h"

enum { CODE_UNIT = 2 };

/* 3.8 and 3.9: steps in the bytecode, each followed by a step in lines. */
static int64_t line_by_steps(struct bytes table, int64_t line, int64_t offset)
{
    while (bytes_left(&table) && (offset -= bytes_u8(&table)) >= 0)
        line += (int8_t)bytes_u8(&table);
    return line;
}

/* 3.10: lengths of bytecode, each with its step in lines. */
static int64_t line_by_ranges(struct bytes table, int64_t line, int64_t offset)
{
    enum { NO_LINE = -128 };

    while (bytes_left(&table)) {
        offset -= bytes_u8(&table);
        int8_t step = (int8_t)bytes_u8(&table);
        line += step == NO_LINE ? 0 : step;
        if (offset < 0)
            return step == NO_LINE ? 0 : line;
    }
    return 0;
}

/* In groups of six bits, lowest first, with the sign in the lowest bit. */
static int64_t read_signed(struct bytes *table)
{
    enum { MORE = 0x40 };
    uint64_t value = 0, byte = MORE;

    for (unsigned shift = 0; byte & MORE && shift < 36; shift += 6) {
        byte = bytes_u8(table);
        value |= (byte & (MORE - 1)) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: entries of several kinds. Only an entry's first byte has its top bit set. */
static int64_t line_by_locations(struct bytes table, int64_t line, int64_t offset)
{
    enum { FIRST_BYTE = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };

    while (bytes_left(&table)) {
        unsigned byte = bytes_u8(&table), kind = byte >> 3 & 15;
        if (!(byte & FIRST_BYTE))
            continue;
        if (kind >= SAME_LINE && kind != NO_LINE)
            line += kind < NO_COLUMNS ? (int64_t)kind - SAME_LINE : read_signed(&table);
        offset -= (int64_t)((byte & 7) + 1) * CODE_UNIT;
        if (offset < 0)
            return kind == NO_LINE ? 0 : line;
    }
    return 0;
}

unsigned python_line(unsigned minor, struct bytes table, int first_line, int64_t offset)
{
    /* A frame that has yet to start is before its first instruction. */
    int64_t line = offset < -CODE_UNIT ? 0
                   : offset < 0        ? first_line
                   : minor >= 11       ? line_by_locations(table, first_line, offset)
                   : minor == 10       ? line_by_ranges(table, first_line, offset)
                                       : line_by_steps(table, first_line, offset);

    return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}
