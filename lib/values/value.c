#include "lib/values/value.h"

#include "lib/dwarf/reference.h"
#include "lib/values/evaluate.h"
#include "lib/values/pieces.h"

struct typed_value value_at(struct value_frame *frame, struct type type, uint64_t address)
{
    return (struct typed_value){frame, type, .is_in_memory = true,
                                .address = address & word_mask(value_frame_format(frame))};
}

struct typed_value value_of_placed(struct value_frame *frame, const struct placed_variable *placed)
{
    frame = value_frame_for(frame, &placed->location);
    struct typed_value value = {frame, placed->type, .location = placed->location,
                                .whole = placed->type};
    struct location_piece piece = {0};

    if (frame->is_guess)
        value.missing = MISSING_GUESSED_FRAME;
    else if (value.location.kind == LOCATION_NONE)
        value.missing = MISSING_OPTIMIZED_OUT;
    else if (value.location.kind == LOCATION_DAMAGED)
        value.missing = MISSING_UNREADABLE_DWARF;
    else if (location_next_piece(&value.location, &piece) && piece.kind == PIECE_MEMORY &&
             !piece.bit_size)
        value.is_in_memory =
            !(value.missing = piece_address(frame, &value.location, &piece, &value.address));
    return value;
}

struct typed_value value_of_variable(struct value_frame *frame, Dwarf_Die variable)
{
    return value_of_placed(
        frame, &(struct placed_variable){.type = type_of(frame->site->unit->info, variable),
                                         .location = value_frame_locate(frame, variable)});
}

struct typed_value value_part(const struct typed_value *whole, struct type type, uint64_t offset)
{
    struct typed_value part = *whole;

    part.type = type;
    part.bit_size = 0;
    if (part.is_in_memory)
        part.address = (part.address + offset) & word_mask(value_frame_format(part.frame));
    else
        part.bit_offset += 8 * offset;
    return part;
}

static struct typed_value virtual_base(const struct typed_value *whole, const struct member *member)
{
    struct value_frame *frame = whole->frame;
    struct location location = die_location(frame->site->unit, member->die,
                                            DW_AT_data_member_location, frame->site->address);
    struct typed_number address = {0};
    enum missing missing = whole->missing        ? whole->missing
                           : whole->is_in_memory ? frame_evaluate(frame, &location, location.code,
                                                                  &whole->address, &address)
                                                 : MISSING_OPTIMIZED_OUT;
    struct typed_value base = value_at(frame, member->type, address.low);

    base.missing = missing;
    return base;
}

struct typed_value value_member(const struct typed_value *whole, const struct member *member)
{
    if (member->is_computed)
        return virtual_base(whole, member);
    struct typed_value part = value_part(whole, member->type, member->bit_offset / 8);
    part.bit_offset += member->bit_offset % 8;
    part.bit_size = member->bit_size;
    return part;
}

struct typed_value value_find(const struct typed_value *whole, const char *path)
{
    struct typed_value found = *whole;
    struct member member;
    char name[64];

    for (size_t length; (length = strcspn(path, ".")); path += length + (path[length] == '.')) {
        *(char *)mempcpy(name, path, length < sizeof name ? length : 0) = '\0';
        if (!type_find_member(type_define(found.type), name, &member))
            return (struct typed_value){whole->frame, .missing = MISSING_TYPE};
        found = value_member(&found, &member);
    }
    return found;
}

struct typed_value value_target(const struct typed_value *pointer)
{
    struct type type = type_target(pointer->type);
    struct location_piece piece;
    uint64_t address = 0;
    Dwarf_Die variable;

    if (value_is_implicit_pointer(pointer, &piece) &&
        location_find_die(&pointer->location, piece.target, false, &variable)) {
        struct typed_value whole = value_of_variable(pointer->frame, variable);
        return value_part(&whole, type, (uint64_t)piece.offset);
    }
    enum missing missing = value_number(pointer, &address);
    struct typed_value target = value_at(pointer->frame, type, address);
    target.missing = missing;
    return target;
}

/* An array's bound is an expression, or refers to a variable. */
static enum missing read_bound(struct value_frame *frame, Dwarf_Die subrange, unsigned attribute,
                               uint64_t *bound)
{
    struct typed_number number = {0};
    Dwarf_Die variable;

    if (die_follow(frame->site->unit->info, &subrange, attribute, &variable)) {
        struct typed_value value = value_of_variable(frame, variable);
        return value_number(&value, bound);
    }
    struct location location =
        die_location(frame->site->unit, subrange, attribute, frame->site->address);
    enum missing missing = location.kind != LOCATION_EXPRESSION ? MISSING_OPTIMIZED_OUT
                           : frame->in_prologue
                               ? MISSING_PROLOGUE
                               : frame_evaluate(frame, &location, location.code, NULL, &number);
    *bound = number.low;
    return missing;
}

enum missing value_length(const struct typed_value *array, uint64_t *length)
{
    Dwarf_Die subrange;

    if (type_length(array->type, length))
        return NOT_MISSING;
    if (!type_subrange(array->type, &subrange))
        return MISSING_TYPE;
    if (die_has(&subrange, DW_AT_count))
        return read_bound(array->frame, subrange, DW_AT_count, length);
    if (!die_has(&subrange, DW_AT_upper_bound))
        return MISSING_TYPE;
    enum missing missing = read_bound(array->frame, subrange, DW_AT_upper_bound, length);
    *length = missing ? 0 : (*length + 1) & word_mask(value_frame_format(array->frame));
    return missing;
}

enum missing value_size(const struct typed_value *value, uint64_t *size)
{
    struct typed_value element = *value;
    uint64_t count = 1, length;

    for (int depth = 0; depth < MAX_DIE_NESTING && type_kind(element.type) == TYPE_ARRAY; depth++) {
        enum missing missing = value_length(&element, &length);
        if (missing)
            return missing;
        count *= length;
        element.type = type_target(element.type);
    }
    if (!type_size(type_define(element.type), size))
        return MISSING_TYPE;
    *size *= count;
    return NOT_MISSING;
}

enum missing value_read(const struct typed_value *value, void *bytes, size_t size)
{
    return value_read_bits(value, bytes, 0, 8 * (uint64_t)size);
}

enum missing value_number(const struct typed_value *value, uint64_t *number)
{
    struct byte_format format = value_frame_format(value->frame);
    uint8_t bytes[8] = {0};
    uint64_t size;

    if (value->missing)
        return value->missing;
    if (!type_size(value->type, &size) || !size || size > 8 || value->bit_size > 64)
        return MISSING_TYPE;
    unsigned bits = (unsigned)(value->bit_size ? value->bit_size : 8 * size);
    enum missing missing = value_read_bits(value, bytes, format.big_endian ? 64 - bits : 0, bits);
    *number = bytes_decode(bytes, 8, format);
    if (type_is_signed(value->type))
        *number = (uint64_t)sign_extend(*number, bits);
    return missing;
}
