#include "lib/values/pieces.h"

#include "lib/values/evaluate.h"

#include <sys/param.h>

/* The widest register. */
enum { MAX_HELD = 64 };

struct transfer {
    uint8_t *bytes;
    uint64_t to, from, count; /* in bits */
};

static void copy_bits(struct transfer transfer, const uint8_t *source, bool big_endian)
{
    if ((transfer.to | transfer.from | transfer.count) % 8 == 0) {
        memcpy(transfer.bytes + transfer.to / 8, source + transfer.from / 8, transfer.count / 8);
        return;
    }
    for (uint64_t i = 0, flip = big_endian ? 7 : 0; i < transfer.count; i++) {
        uint64_t from = transfer.from + i, to = transfer.to + i;
        unsigned bit = source[from / 8] >> (from % 8 ^ flip) & 1, place = (unsigned)(to % 8 ^ flip);
        transfer.bytes[to / 8] =
            (uint8_t)((transfer.bytes[to / 8] & ~(1u << place)) | bit << place);
    }
}

static enum missing copy_from_memory(const struct value_frame *frame, uint64_t address,
                                     struct transfer transfer)
{
    uint8_t span[MAX_HELD];

    address += transfer.from / 8;
    transfer.from %= 8;
    if ((transfer.to | transfer.from | transfer.count) % 8 == 0)
        return value_frame_read(frame, address, transfer.bytes + transfer.to / 8,
                                transfer.count / 8);
    size_t size = howmany(transfer.from + transfer.count, 8);
    enum missing missing =
        size > sizeof span ? MISSING_TYPE : value_frame_read(frame, address, span, size);
    if (!missing)
        copy_bits(transfer, span, value_frame_format(frame).big_endian);
    return missing;
}

static enum missing copy_from_bytes(struct bytes source, struct transfer transfer)
{
    if (transfer.from > 8 * (uint64_t)bytes_left(&source) ||
        transfer.count > 8 * (uint64_t)bytes_left(&source) - transfer.from)
        return MISSING_OPTIMIZED_OUT;
    copy_bits(transfer, source.at, source.format.big_endian);
    return NOT_MISSING;
}

enum missing piece_address(struct value_frame *frame, const struct location *location,
                           const struct location_piece *piece, uint64_t *address)
{
    const struct arch *arch = frame->arch;
    struct typed_number number;
    enum missing missing = frame_evaluate(frame, location, piece->code, NULL, &number);
    unsigned first = *piece->code.at;

    if (missing)
        return missing;
    *address = number.low;
    bool is_in_frame = first == DW_OP_fbreg || first == DW_OP_breg0 + (unsigned)arch->sp;
    bool is_by_register = first >= DW_OP_breg0 && first <= DW_OP_breg31;
    /* On x86, what lies above the CFA was put there by the caller. */
    bool is_callers = first == DW_OP_fbreg && arch->link == REGISTER_NONE && frame->has_cfa &&
                      piece->base == PIECE_BASE_FRAME && *address >= frame->cfa;
    if (frame->in_prologue && !location->is_listed && (is_in_frame || is_by_register) &&
        !is_callers)
        return MISSING_PROLOGUE;
    /* A signal handler may have written over what an epilogue has released. */
    return is_in_frame && piece->base && *address + arch->red_zone < frame->named->machine->sp
               ? MISSING_PROLOGUE
               : NOT_MISSING;
}

/* A number as `size` bytes. False if that would take bytes that it does not have. */
static bool encode_number(struct typed_number number, bool may_extend, struct byte_format format,
                          uint8_t *bytes, size_t size)
{
    if (size > 16 || (size > number.type.size && !may_extend))
        return false;
    number.type.size = (uint8_t)size;
    number_to_bytes(number, bytes, format);
    return true;
}

/* The lowest `size` bytes of a register or of a computed value. */
static enum missing read_held(const struct typed_value *value, const struct location_piece *piece,
                              uint8_t *bytes, size_t size)
{
    struct value_frame *frame = value->frame;
    enum type_kind kind = type_kind(value->type);
    struct typed_number number;

    if (piece->kind == PIECE_VALUE) {
        enum missing missing = frame_evaluate(frame, &value->location, piece->code, NULL, &number);
        /* On a 32-bit machine, a small constant stands for a wider one too. */
        return missing || encode_number(number, piece->base == PIECE_BASE_ZERO,
                                        value_frame_format(frame), bytes, size)
                   ? missing
                   : MISSING_OPTIMIZED_OUT;
    }
    /* Until the prologue has run, a register that calls preserve still has the caller's value. */
    if (frame->in_prologue && !value->location.is_listed &&
        piece->reg < frame->arch->general_count &&
        frame->arch->preserved & REGISTER_BIT(piece->reg))
        return MISSING_PROLOGUE;
    return value_frame_register(frame, piece->reg, kind == TYPE_FLOAT || kind == TYPE_COMPLEX,
                                bytes, size)
               ? NOT_MISSING
               : MISSING_REGISTER;
}

static enum missing copy_from_piece(const struct typed_value *value,
                                    const struct location_piece *piece, struct transfer transfer)
{
    struct byte_format format = value_frame_format(value->frame);
    uint64_t address, bits = piece->source_bit_offset + piece->bit_size;
    uint8_t held[MAX_HELD];
    enum missing missing;

    switch (piece->kind) {
    case PIECE_MEMORY:
        transfer.from += piece->source_bit_offset;
        missing = piece_address(value->frame, &value->location, piece, &address);
        return missing ? missing : copy_from_memory(value->frame, address, transfer);
    case PIECE_BYTES:
        transfer.from += piece->source_bit_offset;
        return copy_from_bytes(piece->code, transfer);
    case PIECE_REGISTER:
    case PIECE_VALUE:
        if (bits < piece->bit_size || bits > 8 * sizeof held)
            return MISSING_UNREADABLE_DWARF;
        transfer.from += format.big_endian ? roundup(bits, 8) - bits : piece->source_bit_offset;
        missing = read_held(value, piece, held, howmany(bits, 8));
        return missing ? missing
                       : copy_from_bytes(bytes_over(held, howmany(bits, 8), format), transfer);
    default:
        return MISSING_OPTIMIZED_OUT;
    }
}

static enum missing copy_from_pieces(const struct typed_value *value, struct transfer transfer)
{
    struct location_piece piece = {0};
    uint64_t size;

    while (transfer.count && location_next_piece(&value->location, &piece)) {
        if (!piece.bit_size)
            piece.bit_size =
                type_size(value->whole, &size) ? 8 * size : transfer.from + transfer.count;
        struct transfer part = {transfer.bytes, transfer.to, transfer.from - piece.bit_offset};
        if (transfer.from < piece.bit_offset || part.from >= piece.bit_size)
            continue;
        part.count = MIN(transfer.count, piece.bit_size - part.from);
        enum missing missing = copy_from_piece(value, &piece, part);
        if (missing)
            return missing;
        transfer = (struct transfer){transfer.bytes, transfer.to + part.count,
                                     transfer.from + part.count, transfer.count - part.count};
    }
    return transfer.count ? MISSING_OPTIMIZED_OUT : NOT_MISSING;
}

static enum missing copy_from_constant(const struct typed_value *value, struct transfer transfer)
{
    struct byte_format format = value_frame_format(value->frame);
    struct typed_number number = {value->location.number, -(uint64_t)value->location.is_negative};
    uint8_t bytes[16];
    uint64_t size;

    return type_size(value->whole, &size) &&
                   encode_number(number, true, format, bytes, MIN(size, 17))
               ? copy_from_bytes(bytes_over(bytes, size, format), transfer)
               : MISSING_OPTIMIZED_OUT;
}

enum missing value_read_bits(const struct typed_value *value, uint8_t *bytes, uint64_t to,
                             uint64_t count)
{
    struct transfer transfer = {.to = to, .from = value->bit_offset, .count = count};

    transfer.bytes = bytes;
    if (value->missing)
        return value->missing;
    if (value->is_in_memory)
        return copy_from_memory(value->frame, value->address, transfer);
    return value->location.kind == LOCATION_BYTES ? copy_from_bytes(value->location.code, transfer)
           : value->location.kind == LOCATION_NUMBER ? copy_from_constant(value, transfer)
                                                     : copy_from_pieces(value, transfer);
}

bool value_is_implicit_pointer(const struct typed_value *value, struct location_piece *piece)
{
    *piece = (struct location_piece){0};
    while (!value->missing && !value->is_in_memory && location_next_piece(&value->location, piece))
        if (piece->bit_offset == value->bit_offset)
            return piece->kind == PIECE_IMPLICIT_POINTER;
    return false;
}
