/* Where a calling convention puts a function's result, by the shape of its type. */
#pragma once

#include "lib/inquest.h"

enum scalar_kind {
    SCALAR_INTEGER,
    SCALAR_POINTER,
    SCALAR_FLOAT,
    SCALAR_EXTENDED, /* x87's long double, or POWER's pair of doubles */
    SCALAR_VECTOR,
};

/* Eight vectors are the most that any convention keeps in registers. */
enum { MAX_SHAPE_SIZE = 128 };

/* A type, as the scalars that it is made of. One above MAX_SHAPE_SIZE lists none. */
struct type_shape {
    uint64_t size;
    bool is_aggregate, is_complex, has_union, has_misaligned;
    bool is_pinned; /* a C++ class whose copies its own code must make or destroy */
    size_t count;
    struct scalar {
        enum scalar_kind kind;
        uint32_t offset, size;
    } scalars[MAX_SHAPE_SIZE];
};

/* Registers with consecutive numbers and names, and the scalars that each can return. */
struct result_bank {
    enum scalar_kind kind;
    uint8_t size, count;
    const char *prefix;
    uint8_t first_index;
    uint16_t first_number; /* DWARF's */
    bool takes_two;        /* each scalar is split over two of them */
};

struct result_register {
    const char *name;
    uint16_t number;
};

struct result_rules {
    /* Which types go in the banks. */
    enum {
        BANKS_FOR_SCALARS,
        BANKS_FOR_HOMOGENEOUS, /* also an aggregate of a few floats or vectors, all alike */
        BANKS_FOR_PAIRS,       /* also a struct of one or two floats, or a float and an integer */
        BANKS_BY_EIGHTBYTE,    /* any eight bytes of an aggregate that hold only floats */
    } banks_for;
    struct result_bank banks[8];
    /* The banks are used only if an ELF file has one of these flags, where there are any. */
    uint32_t hard_float_flags;
    bool variadic_uses_no_banks;

    struct result_register integers[4];
    uint8_t max_scalar_size, max_aggregate_size; /* that the integer registers take */
    bool complex_is_scalar;

    /* For a result in memory: where the caller passes the address, or NULL if on the stack;
     * and whether it comes back in the first integer register. */
    const char *address_register;
    bool returns_address;
};

struct arch;

struct inquest_result result_place(const struct arch *arch, const struct type_shape *shape,
                                   uint32_t elf_flags, bool is_variadic);
