/* The types of C, C++ and Rust, as DWARF describes them. All of this uses libdw, so call it within
 * dwarf_try(). */
#pragma once

#include "lib/arch/arch.h"
#include "lib/dwarf/debug_info.h"

/* NULL if the file is of an unsupported architecture. */
static inline const struct arch *debug_info_arch(const struct debug_info *info)
{
    return arch_for(info->image->debug->layout.header.machine, debug_info_format(info));
}

/* A zeroed one is void, and so is one that damage has made unreadable. */
struct type {
    struct debug_info *info;
    Dwarf_Die die;
    unsigned dimension; /* of an array of arrays: how many subscripts have been applied */
};

enum type_kind {
    TYPE_VOID,
    TYPE_INTEGER, /* characters too */
    TYPE_BOOLEAN,
    TYPE_FLOAT,
    TYPE_COMPLEX,
    TYPE_ENUM,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_MEMBER_POINTER,
    TYPE_STRUCT, /* classes and Rust's enums too */
    TYPE_UNION,
    TYPE_ARRAY,
    TYPE_FUNCTION,
    TYPE_OTHER,
};

/* The type of a variable or member, or of a function's result. */
struct type type_of(struct debug_info *info, Dwarf_Die die);

/* Tells types apart, for as long as their image lives. An array's DIE is longer than it has
 * dimensions, so no other type has the same. */
static inline uint64_t type_key(struct type type)
{
    return (uintptr_t)type.die.addr + type.dimension;
}

/* Without typedefs and qualifiers. The functions below peel for themselves, but for type_name(). */
struct type type_peel(struct type type);

/* Peels, and replaces a struct that its unit only declares with the definition from another. That
 * may read all of the image's DWARF. Nothing else here does so, unless it says that it does. */
struct type type_define(struct type type);
bool type_is_declaration(struct type type);

enum type_kind type_kind(struct type type);

static inline bool type_is_pointer(struct type type)
{
    return type_kind(type) == TYPE_POINTER || type_kind(type) == TYPE_REFERENCE;
}

static inline bool type_is_aggregate(struct type type)
{
    return type_kind(type) == TYPE_STRUCT || type_kind(type) == TYPE_UNION;
}

bool type_is_signed(struct type type);
/* DW_ATE_*, or 0 if it is not a base type. */
unsigned type_encoding(struct type type);

/* Of a float, or of each half of a complex number. */
enum float_format type_float_format(struct type type);

/* In bytes. False for void, a declaration, and an array whose length is not a constant. */
bool type_size(struct type type, uint64_t *size);

/* What a pointer or reference points to, an array's element, or a function's result. */
struct type type_target(struct type type);

/* An array's DW_TAG_subrange_type, and its length if that is a constant. */
bool type_subrange(struct type array, Dwarf_Die *subrange);
bool type_length(struct type array, uint64_t *length);

/* As the source would spell it: "const struct line *". It lives as long as the image. */
const char *type_name(struct type type);
/* Likewise: "int add(int left, int right)". NULL if it has no name, or when out of memory. */
const char *function_prototype(struct debug_info *info, Dwarf_Die function);
/* False if the function is described without its types, as by -g1, or if damage has lost its
 * result's. It would then seem to return void. */
bool function_has_types(struct debug_info *info, Dwarf_Die function);
/* The peeled type's own name, with no namespace: "vector<int, std::allocator<int> >"; or "". */
const char *type_bare_name(struct type type);

/* A template's type argument, counted from 0 among those that are types. */
struct type type_argument(struct type type, unsigned index);

/* A part of a struct or union. Static members are none. */
struct member {
    Dwarf_Die die;
    const char *name; /* NULL for a base class, or an anonymous struct or union */
    struct type type;
    uint64_t bit_offset; /* in memory order: from the top bit on a big-endian machine */
    uint64_t bit_size;   /* 0 unless it is a bit field */
    bool is_base, is_artificial;
    bool is_computed; /* a virtual base: only an expression gives its offset */
    size_t number;    /* among its struct's members, from 1 */
};

/* Yields each in turn, starting from a zeroed `member`. */
bool type_next_member(struct type type, struct member *member);
/* Reads a DW_TAG_member or DW_TAG_inheritance. */
bool member_from_die(struct debug_info *info, Dwarf_Die die, struct member *member);

/* Looks in base classes and anonymous members too; the offset is from the start of `type`. */
bool type_find_member(struct type type, const char *name, struct member *member);

/* The named member that holds the byte at `offset`, sought likewise. False if there is none, or if
 * several do, as in a union or among bit fields. An array of no length holds all that follows. */
bool type_member_at(struct type type, uint64_t offset, struct member *member);
