#include "lib/arch/results.h"

#include "lib/arch/arch.h"

#include <stdio.h>
#include <sys/param.h>

struct placing {
    const struct result_rules *rules;
    const struct type_shape *shape;
    unsigned word_size;
    struct inquest_result result;
    unsigned integers_used, banked;
};

static bool is_integral(const struct scalar *scalar)
{
    return scalar->kind == SCALAR_INTEGER || scalar->kind == SCALAR_POINTER;
}

static const struct result_bank *find_bank(const struct result_rules *rules, enum scalar_kind kind,
                                           uint32_t size)
{
    for (const struct result_bank *bank = rules->banks; bank->size; bank++)
        if (bank->kind == kind && bank->size == size)
            return bank;
    return NULL;
}

static const struct result_bank *bank_of(const struct placing *placing, const struct scalar *scalar)
{
    return find_bank(placing->rules, scalar->kind, scalar->size);
}

static struct inquest_result_part *add_part(struct placing *placing, unsigned number,
                                            uint32_t offset, uint32_t size)
{
    struct inquest_result_part *part = &placing->result.parts[placing->result.part_count++];

    placing->result.kind = INQUEST_RESULT_REGISTERS;
    *part =
        (struct inquest_result_part){.number = number,
                                     .offset = offset,
                                     .size = MIN(size, (uint32_t)placing->shape->size - offset)};
    return part;
}

static void add_integer(struct placing *placing, uint32_t offset, uint32_t size)
{
    const struct result_register *next = &placing->rules->integers[placing->integers_used++];
    struct inquest_result_part *part = add_part(placing, next->number, offset, size);

    snprintf(part->name, sizeof part->name, "%s", next->name);
}

static void add_banked(struct placing *placing, const struct result_bank *bank, uint32_t offset)
{
    for (uint32_t done = 0, size = bank->size >> bank->takes_two; done < bank->size; done += size) {
        unsigned index = placing->banked++;
        struct inquest_result_part *part =
            add_part(placing, bank->first_number + index, offset + done, size);
        snprintf(part->name, sizeof part->name, "%s%u", bank->prefix, bank->first_index + index);
    }
}

/* The members of a union overlap, so it is the places that are counted, and each must be filled. */
static bool place_homogeneous(struct placing *placing)
{
    const struct type_shape *shape = placing->shape;
    const struct result_bank *bank = bank_of(placing, shape->scalars);
    uint64_t places = bank ? shape->size / bank->size : 0, filled = 0;

    if (!bank || places > bank->count || shape->size % bank->size)
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        if (bank_of(placing, &shape->scalars[i]) != bank)
            return false;
        filled |= 1u << shape->scalars[i].offset / bank->size;
    }
    if (filled != (1u << places) - 1)
        return false;
    for (uint32_t offset = 0; offset < shape->size; offset += bank->size)
        add_banked(placing, bank, offset);
    return true;
}

/* A pointer does not count as an integer here. */
static bool place_pair(struct placing *placing)
{
    const struct type_shape *shape = placing->shape;
    const struct scalar *end = shape->scalars + shape->count;
    bool has_float = false;

    if (shape->count > 2 || shape->has_union)
        return false;
    for (const struct scalar *scalar = shape->scalars; scalar < end; scalar++)
        if (bank_of(placing, scalar))
            has_float = true;
        else if (scalar->kind != SCALAR_INTEGER || scalar->size > placing->word_size)
            return false;
    for (const struct scalar *scalar = shape->scalars; has_float && scalar < end; scalar++)
        if (bank_of(placing, scalar))
            add_banked(placing, bank_of(placing, scalar), scalar->offset);
        else
            add_integer(placing, scalar->offset, scalar->size);
    return has_float;
}

/* The kinds of the scalars that reach into the eight bytes at `offset`, as bits. */
static unsigned kinds_in_eightbyte(const struct type_shape *shape, uint32_t offset)
{
    unsigned kinds = 0;

    for (const struct scalar *scalar = shape->scalars; scalar < shape->scalars + shape->count;
         scalar++)
        if (scalar->offset < offset + 8 && scalar->offset + scalar->size > offset)
            kinds |= 1u << (is_integral(scalar) ? SCALAR_INTEGER : scalar->kind);
    return kinds;
}

static bool is_one_wide_register(const struct type_shape *shape)
{
    bool has_wide = false;

    for (const struct scalar *scalar = shape->scalars; scalar < shape->scalars + shape->count;
         scalar++)
        if (is_integral(scalar) || (scalar->size < 16 && scalar->offset + scalar->size > 8))
            return false;
        else
            has_wide |= scalar->size == 16;
    return has_wide;
}

/* As the System V ABI for x86-64 classifies them. */
static void place_eightbytes(struct placing *placing)
{
    enum { INTEGER = 1u << SCALAR_INTEGER, X87 = 1u << SCALAR_EXTENDED };
    const struct type_shape *shape = placing->shape;
    unsigned kinds[] = {kinds_in_eightbyte(shape, 0), kinds_in_eightbyte(shape, 8)};
    bool has_x87 = (kinds[0] | kinds[1]) & X87;

    if (shape->has_misaligned || (shape->size > 16 && !(shape->is_complex && has_x87)))
        return;
    if (has_x87 && !(kinds[0] & kinds[1] & INTEGER))
        place_homogeneous(placing);
    else if (is_one_wide_register(shape))
        add_banked(placing, find_bank(placing->rules, SCALAR_FLOAT, 16), 0);
    else
        for (uint32_t i = 0; i < 2; i++)
            if (kinds[i] & INTEGER)
                add_integer(placing, 8 * i, 8);
            else if (kinds[i])
                add_banked(placing, find_bank(placing->rules, SCALAR_FLOAT, 8), 8 * i);
}

/* False leaves it to the integer registers. True with no parts means memory. */
static bool place_in_banks(struct placing *placing)
{
    const struct type_shape *shape = placing->shape;

    switch (placing->rules->banks_for) {
    case BANKS_FOR_SCALARS:
        return !shape->is_aggregate && !shape->is_complex && place_homogeneous(placing);
    case BANKS_FOR_HOMOGENEOUS:
        return place_homogeneous(placing);
    case BANKS_FOR_PAIRS:
        return place_pair(placing);
    default:
        place_eightbytes(placing);
        return true;
    }
}

static unsigned room_in_integers(const struct placing *placing)
{
    const struct result_rules *rules = placing->rules;
    const struct type_shape *shape = placing->shape;

    return shape->is_aggregate || (shape->is_complex && !rules->complex_is_scalar)
               ? rules->max_aggregate_size
               : rules->max_scalar_size;
}

/* Where these go depends on compiler options that a program does not record. */
static bool has_unbanked_vector(const struct placing *placing)
{
    for (size_t i = 0; i < placing->shape->count; i++)
        if (placing->shape->scalars[i].kind == SCALAR_VECTOR &&
            !bank_of(placing, &placing->shape->scalars[i]))
            return true;
    return false;
}

static struct inquest_result result_in_memory(const struct result_rules *rules)
{
    return (struct inquest_result){.kind = INQUEST_RESULT_MEMORY,
                                   .address_passed_in = rules->address_register,
                                   .address_returned_in =
                                       rules->returns_address ? rules->integers->name : NULL};
}

struct inquest_result result_place(const struct arch *arch, const struct type_shape *shape,
                                   uint32_t elf_flags, bool is_variadic)
{
    const struct result_rules *rules = arch->results;
    struct placing placing = {rules, shape, arch_word_size(arch)};
    bool has_banks = (!rules->hard_float_flags || elf_flags & rules->hard_float_flags) &&
                     !(is_variadic && rules->variadic_uses_no_banks);
    unsigned room = room_in_integers(&placing);
    bool fits = room && shape->size <= room;

    if (shape->is_pinned || (!shape->count && !fits))
        return result_in_memory(rules);
    if (!shape->count)
        return (struct inquest_result){INQUEST_RESULT_NONE};
    if (has_unbanked_vector(&placing))
        return (struct inquest_result){INQUEST_RESULT_UNKNOWN};
    if (!(has_banks && place_in_banks(&placing)) && fits)
        for (uint32_t offset = 0; offset < shape->size; offset += placing.word_size)
            add_integer(&placing, offset, placing.word_size);
    return placing.result.part_count ? placing.result : result_in_memory(rules);
}
