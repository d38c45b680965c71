/* Where DWARF says that a value is, at one address of the code. Nothing here looks at a core:
 * lib/values reads locations in a frame. Call these within dwarf_try(). */
#pragma once

#include "lib/dwarf/debug_info.h"

struct location {
    enum {
        LOCATION_NONE, /* optimised out */
        LOCATION_EXPRESSION,
        LOCATION_BYTES,  /* a constant: `code` is the value itself */
        LOCATION_NUMBER, /* a constant */
        LOCATION_DAMAGED,
    } kind;
    /* It is from a list, by address. Any other claims to hold in all of its scope, and so even in
     * the prologue, where it does not. */
    bool is_listed;
    uint64_t end; /* of the addresses for which a list gives it */
    bool is_negative;
    uint64_t number;
    struct bytes code;
    struct unit *unit;
    Dwarf_Die owner; /* the expression's references are relative to this DIE's unit */
};

/* From DW_AT_location, DW_AT_frame_base or the like. The address is as linked. */
struct location die_location(struct unit *unit, Dwarf_Die die, unsigned attribute,
                             uint64_t address);

/* From its DW_AT_location or DW_AT_const_value, or those of the DIE that it is an instance of. */
struct location variable_location(struct unit *unit, Dwarf_Die variable, uint64_t address);

enum piece_kind {
    PIECE_MISSING,
    PIECE_REGISTER,         /* in `reg` */
    PIECE_MEMORY,           /* at the address that `code` computes */
    PIECE_VALUE,            /* is what `code` computes */
    PIECE_BYTES,            /* is `code` itself */
    PIECE_IMPLICIT_POINTER, /* would point `offset` bytes into the variable at `target` */
};

/* For the commonest code, what it computes: this base plus `offset`. */
enum piece_base {
    PIECE_BASE_OTHER,
    PIECE_BASE_REGISTER,    /* `reg` */
    PIECE_BASE_FRAME,       /* the function's DW_AT_frame_base, which is a location too */
    PIECE_BASE_CFA,         /* the canonical frame address */
    PIECE_BASE_MODULE,      /* the load bias: `offset` is an address as linked */
    PIECE_BASE_ENTRY_VALUE, /* what `reg` held when the function was entered */
    PIECE_BASE_ZERO,
};

struct location_piece {
    uint64_t bit_offset, bit_size; /* within the variable; the size is 0 for all of it */
    uint64_t source_bit_offset;    /* within the register or value, from its lowest bit */
    enum piece_kind kind;
    enum piece_base base;
    unsigned reg; /* a DWARF number */
    int64_t offset;
    uint64_t target; /* an offset in .debug_info */
    struct bytes code;
    size_t next; /* where the next piece starts in the expression */
};

/* Yields each piece of a LOCATION_EXPRESSION, starting from a zeroed `piece`. Most have one. */
bool location_next_piece(const struct location *location, struct location_piece *piece);

/* An entry of .debug_addr. */
bool location_indexed_address(const struct location *location, uint64_t index, uint64_t *address);

/* The size of a reference to a DIE in any unit, within the expression. */
size_t location_reference_size(const struct location *location);

/* The DIE at an offset in .debug_info, or in the expression's own unit. */
bool location_find_die(const struct location *location, uint64_t offset, bool is_in_unit,
                       Dwarf_Die *die);
