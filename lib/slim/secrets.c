#include "lib/slim/secrets.h"

#include "lib/base/io.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

/* A value that is too short to fill a piece is known only whole, with its terminator. */
enum { SHORTEST_VALUE = 4 };
enum { SHORTEST_UNKNOWN_TEXT = 16, SMALLEST_WORD = 4 };
/* No piece reaches across so many zeros, even in the widest characters. */
enum { GAP_SIZE = 8 * PIECE_SIZE };

/* Padded with zeros. */
static uint64_t piece_of(const void *bytes, size_t size)
{
    uint64_t piece = 0;

    memcpy(&piece, bytes, MIN(size, PIECE_SIZE));
    return piece;
}

static uint64_t short_string_at(const void *bytes, size_t size)
{
    return piece_of(bytes, strnlen(bytes, MIN(size, PIECE_SIZE)));
}

static unsigned first_two(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static void add_piece(struct secrets *secrets, struct table *pieces, uint64_t piece)
{
    secrets->failed |= !table_put(pieces, piece, secrets);
}

static void hide_piece(struct secrets *secrets, uint64_t piece)
{
    unsigned start = first_two((const uint8_t *)&piece);

    if (table_get(&secrets->needed, piece))
        return;
    secrets->hidden_starts[start / 8] |= (uint8_t)(1 << start % 8);
    add_piece(secrets, &secrets->hidden, piece);
}

void secrets_add_needed(struct secrets *secrets, const char *text, size_t size)
{
    for (size_t i = 0; i + SHORTEST_VALUE <= size; i++) {
        add_piece(secrets, &secrets->needed, piece_of(text + i, size - i));
        add_piece(secrets, &secrets->needed, short_string_at(text + i, size - i));
    }
}

/* A pointer has two zeros, and so is never taken for text. */
static bool is_text(const char *piece)
{
    size_t zeros = 0;

    for (size_t i = 0; i < PIECE_SIZE; i++)
        zeros += !piece[i];
    return zeros < 2;
}

void secrets_add_variables(struct secrets *secrets, const char *text, size_t size)
{
    for (size_t start = 0, end; start < size; start = end + 1) {
        end = start + strnlen(text + start, size - start);
        const char *equals = memchr(text + start, '=', end - start);
        size_t value = equals ? (size_t)(equals + 1 - text) : start;

        /* A register is loaded with no regard to where a string ends, so pieces may cross that. */
        for (size_t i = value - MIN(value, PIECE_SIZE - 1); value < end && i < end; i++)
            if (size - i >= PIECE_SIZE && is_text(text + i))
                hide_piece(secrets, piece_of(text + i, PIECE_SIZE));
        if (end - value >= SHORTEST_VALUE && end - value < PIECE_SIZE)
            hide_piece(secrets, piece_of(text + value, end - value));
    }
}

/* How many bytes from here on are known to be a secret's. */
static size_t hidden_size(const struct secrets *secrets, const uint8_t *bytes, size_t size)
{
    unsigned start = first_two(bytes);

    if (!(secrets->hidden_starts[start / 8] & 1 << start % 8))
        return 0;
    if (size >= PIECE_SIZE && table_get(&secrets->hidden, piece_of(bytes, size)))
        return PIECE_SIZE;
    size_t length = strnlen((const char *)bytes, MIN(size, PIECE_SIZE));
    return length < size && table_get(&secrets->hidden, piece_of(bytes, length)) ? length + 1 : 0;
}

static bool is_in_needed_text(const struct secrets *secrets, const uint8_t *bytes, size_t size,
                              size_t index)
{
    for (size_t i = index - MIN(index, PIECE_SIZE - 1); i <= index && size - i >= PIECE_SIZE; i++)
        if (table_get(&secrets->needed, piece_of(bytes + i, PIECE_SIZE)))
            return true;
    return false;
}

struct masking {
    const struct secrets *secrets;
    const uint8_t *from;
    uint8_t *to;
    size_t size;
    bool is_narrowed; /* each byte stands for a wide character */
};

/* Line breaks stay, since JavaScript's lines are counted in the script's source. */
static void mask_range(const struct masking *masking, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        if (masking->from[i] && masking->from[i] != '\n' && masking->from[i] != '\r' &&
            !is_in_needed_text(masking->secrets, masking->from, masking->size, i))
            masking->to[i] = '*';
}

/* Where a later frame has overwritten part of a copy, the nearest byte of its number or pointer can
 * continue the text by chance. So a byte that is alone in its word is left. */
static void mask_copy(const struct masking *masking, size_t start, size_t end)
{
    if (!masking->is_narrowed) {
        start += start % SMALLEST_WORD == SMALLEST_WORD - 1;
        end -= end % SMALLEST_WORD == 1;
    }
    mask_range(masking, start, end);
}

static void mask_known_copies(const struct masking *masking)
{
    size_t start = 0, end = 0;

    for (size_t i = 0; i + SHORTEST_VALUE < masking->size; i++) {
        size_t size = hidden_size(masking->secrets, masking->from + i, masking->size - i);
        if (!size)
            continue;
        if (i > end) {
            mask_copy(masking, start, end);
            start = i;
        }
        end = MAX(end, i + size);
    }
    mask_copy(masking, start, end);
}

/* Only whole words are masked, since a pointer next to text can begin with letters. */
static void mask_all_text(const struct masking *masking)
{
    const uint8_t *bytes = masking->from;

    for (size_t start = 0, end; start < masking->size; start = end + 1) {
        for (end = start; end < masking->size; end++)
            if (!(bytes[end] >= ' ' && bytes[end] <= '~') &&
                (bytes[end] || end == start || !bytes[end - 1]))
                break;
        if (end - start >= SHORTEST_UNKNOWN_TEXT)
            mask_range(masking, roundup(start, PIECE_SIZE), end - end % PIECE_SIZE);
    }
}

static void mask_text(const struct masking *masking)
{
    memcpy(masking->to, masking->from, masking->size);
    mask_known_copies(masking);
    if (masking->secrets->hides_all_text)
        mask_all_text(masking);
}

/* The byte that a wide character stands for, in either byte order; 0xff if there is none. */
static uint8_t narrowed(uint32_t character, size_t width)
{
    uint32_t shift = 8 * (uint32_t)(width - 1);

    return character <= UINT8_MAX      ? (uint8_t)character
           : character % (1u << shift) ? UINT8_MAX
                                       : (uint8_t)(character >> shift);
}

/* Python, Java and others hold text in 2 or 4 bytes for each character. */
static inline __attribute__((always_inline)) void mask_wide_text(const struct masking *wide,
                                                                 size_t width)
{
    uint8_t from[MAX_MASKED_SIZE / 2], to[sizeof from];
    size_t count = wide->size / width;

    for (size_t i = 0; i < count; i++) {
        uint32_t character = 0;
        memcpy(&character, wide->from + i * width, width);
        from[i] = narrowed(le32toh(character), width);
    }
    mask_text(&(struct masking){wide->secrets, from, to, count, true});
    if (memcmp(to, from, count) == 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (to[i] != from[i] && from[i] != UINT8_MAX)
            wide->to[i * width + (wide->from[i * width] ? 0 : width - 1)] = '*';
}

static bool is_gap(const uint8_t *bytes, size_t size, size_t at)
{
    return is_all_zero(bytes + at, MIN(GAP_SIZE, size - at));
}

/* Stacks and vector registers are mostly zeros, so only what lies between the gaps is searched. */
void secrets_mask(const struct secrets *secrets, const uint8_t *from, uint8_t *to, size_t size)
{
    memset(to, 0, size);
    for (size_t at = 0; at < size; at += GAP_SIZE) {
        if (is_gap(from, size, at))
            continue;
        size_t start = at - MIN(at, GAP_SIZE);
        while (at < size && !is_gap(from, size, at))
            at += GAP_SIZE;
        struct masking masking = {secrets, from + start, to + start,
                                  MIN(at + GAP_SIZE, size) - start};
        mask_text(&masking);
        mask_wide_text(&masking, 2);
        mask_wide_text(&masking, 4);
    }
}

void secrets_deinit(struct secrets *secrets)
{
    table_deinit(&secrets->hidden);
    table_deinit(&secrets->needed);
}
