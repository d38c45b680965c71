/* Splits a location's expression into pieces, and tells the simple ones apart. */
#include "lib/dwarf/location.h"

#include "lib/dwarf/expression.h"

size_t location_reference_size(const struct location *location)
{
    uint8_t address_size = 4, offset_size = 4;
    Dwarf_Half version = 0;

    dwarf_cu_info(location->owner.cu, &version, NULL, NULL, NULL, NULL, &address_size,
                  &offset_size);
    return version == 2 ? address_size : offset_size;
}

bool location_find_die(const struct location *location, uint64_t offset, bool is_in_unit,
                       Dwarf_Die *die)
{
    struct debug_info *info = location->unit->info;
    Dwarf_Die owner = location->owner;
    Dwarf *handle = dwarf_cu_getdwarf(owner.cu);

    if (is_in_unit)
        offset += dwarf_dieoffset(&owner) - dwarf_cuoffset(&owner);
    return (handle != info->data.handle || debug_info_reach(info, offset)) &&
           dwarf_offdie(handle, offset, die);
}

/* A letter for each operand: a size in bytes, a Word, a Reference, a LEB128, or a Block after its
 * length as a LEB128 or (b) as a byte. */
static const char *operands_of(unsigned operation)
{
    /* clang-format off */
    switch (operation) {
    case DW_OP_const1u: case DW_OP_const1s: case DW_OP_pick: case DW_OP_deref_size:
    case DW_OP_xderef_size: return "1";
    case DW_OP_const2u: case DW_OP_const2s: case DW_OP_skip: case DW_OP_bra: case DW_OP_call2:
        return "2";
    case DW_OP_const4u: case DW_OP_const4s: case DW_OP_call4: case DW_OP_GNU_parameter_ref:
        return "4";
    case DW_OP_const8u: case DW_OP_const8s: return "8";
    case DW_OP_addr: return "W";
    case DW_OP_call_ref: case DW_OP_GNU_variable_value: return "R";
    case DW_OP_constu: case DW_OP_consts: case DW_OP_plus_uconst: case DW_OP_breg0 ... DW_OP_breg31:
    case DW_OP_regx: case DW_OP_fbreg: case DW_OP_addrx: case DW_OP_constx: case DW_OP_convert:
    case DW_OP_reinterpret: return "L";
    case DW_OP_bregx: case DW_OP_regval_type: return "LL";
    case DW_OP_implicit_value: case DW_OP_entry_value: return "B";
    case DW_OP_implicit_pointer: return "RL";
    case DW_OP_const_type: return "Lb";
    case DW_OP_deref_type: case DW_OP_xderef_type: return "1L";
    default: return "";
    }
    /* clang-format on */
}

static void skip_operands(const struct location *location, struct bytes *code, unsigned operation)
{
    for (const char *operand = operands_of(operation); *operand; operand++)
        if (*operand == 'L')
            bytes_uleb(code);
        else
            bytes_skip(code, *operand == 'W'   ? code->format.word_size
                             : *operand == 'R' ? location_reference_size(location)
                             : *operand == 'B' ? bytes_uleb(code)
                             : *operand == 'b' ? bytes_u8(code)
                                               : (unsigned)(*operand - '0'));
}

/* Reads the first operation as a base and an offset. */
static enum piece_base take_base(const struct location *location, struct bytes *code,
                                 struct location_piece *piece)
{
    unsigned operation = expression_take_operation(code);
    uint64_t address;

    switch (operation) {
    case DW_OP_breg0 ... DW_OP_breg31:
    case DW_OP_bregx:
        piece->reg =
            operation == DW_OP_bregx ? (unsigned)bytes_uleb(code) : operation - DW_OP_breg0;
        piece->offset = bytes_sleb(code);
        return PIECE_BASE_REGISTER;
    case DW_OP_fbreg:
        piece->offset = bytes_sleb(code);
        return PIECE_BASE_FRAME;
    case DW_OP_call_frame_cfa:
        return PIECE_BASE_CFA;
    case DW_OP_addr:
        piece->offset = (int64_t)bytes_word(code);
        return PIECE_BASE_MODULE;
    case DW_OP_addrx:
        if (!location_indexed_address(location, bytes_uleb(code), &address))
            return PIECE_BASE_OTHER;
        piece->offset = (int64_t)address;
        return PIECE_BASE_MODULE;
    case DW_OP_entry_value:
        return expression_is_register(bytes_take(code, bytes_uleb(code)), &piece->reg)
                   ? PIECE_BASE_ENTRY_VALUE
                   : PIECE_BASE_OTHER;
    case DW_OP_lit0 ... DW_OP_lit31:
        piece->offset = operation - DW_OP_lit0;
        return PIECE_BASE_ZERO;
    default:
        return PIECE_BASE_OTHER;
    }
}

/* Reads the addition or subtraction of a constant. Fails on anything else. */
static uint64_t take_addend(struct bytes *code)
{
    unsigned first = bytes_u8(code);

    if (first == DW_OP_plus_uconst)
        return bytes_uleb(code);
    bool is_literal = first >= DW_OP_lit0 && first <= DW_OP_lit31;
    uint64_t constant = is_literal              ? first - DW_OP_lit0
                        : first == DW_OP_consts ? (uint64_t)bytes_sleb(code)
                                                : bytes_uleb(code);
    unsigned second = bytes_u8(code);
    if (!(is_literal || first == DW_OP_consts || first == DW_OP_constu) ||
        (second != DW_OP_plus && second != DW_OP_minus))
        bytes_fail(code);
    return second == DW_OP_minus ? -constant : constant;
}

static void find_base(const struct location *location, struct location_piece *piece)
{
    struct bytes code = piece->code;

    piece->base = take_base(location, &code, piece);
    while (piece->base && bytes_left(&code))
        piece->offset = (int64_t)((uint64_t)piece->offset + take_addend(&code));
    if (code.failed)
        piece->base = PIECE_BASE_OTHER;
}

static void classify(const struct location *location, struct location_piece *piece, unsigned last)
{
    struct bytes operands = piece->code;
    unsigned first = expression_take_operation(&operands);

    /* gcc marks a variable that has not been set yet with DW_OP_GNU_uninit. */
    if (!last || last == DW_OP_GNU_uninit) {
        piece->kind = PIECE_MISSING;
    } else if (expression_is_register(piece->code, &piece->reg)) {
        piece->kind = PIECE_REGISTER;
    } else if (first == DW_OP_implicit_value) {
        piece->kind = PIECE_BYTES;
        piece->code = bytes_take(&operands, bytes_uleb(&operands));
    } else if (first == DW_OP_implicit_pointer) {
        piece->kind = PIECE_IMPLICIT_POINTER;
        piece->target = bytes_unsigned(&operands, location_reference_size(location));
        piece->offset = bytes_sleb(&operands);
    } else {
        piece->kind = last == DW_OP_stack_value ? PIECE_VALUE : PIECE_MEMORY;
        piece->code.end -= last == DW_OP_stack_value;
        find_base(location, piece);
    }
}

bool location_next_piece(const struct location *location, struct location_piece *piece)
{
    struct bytes code = bytes_from(location->code, piece->next);
    unsigned last = 0;

    if (location->kind != LOCATION_EXPRESSION || !bytes_left(&code))
        return false;
    *piece = (struct location_piece){piece->bit_offset + piece->bit_size, .code = code};
    while (bytes_left(&code)) {
        const uint8_t *start = code.at;
        unsigned operation = expression_take_operation(&code);
        if (operation == DW_OP_piece || operation == DW_OP_bit_piece) {
            piece->code.end = start;
            piece->bit_size = bytes_uleb(&code) * (operation == DW_OP_piece ? 8 : 1);
            piece->source_bit_offset = operation == DW_OP_piece ? 0 : bytes_uleb(&code);
            if (!piece->bit_size)
                return false;
            break;
        }
        skip_operands(location, &code, last = operation);
    }
    piece->next = (size_t)(code.at - location->code.at);
    classify(location, piece, last);
    return !code.failed;
}
