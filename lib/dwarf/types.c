#include "lib/dwarf/types.h"

#include "lib/dwarf/reference.h"
#include "lib/dwarf/type_facts.h"

struct type type_of(struct debug_info *info, Dwarf_Die die)
{
    struct type type = {info};

    if (die.addr && die_inherit(info, &die, DW_AT_type))
        die_follow(info, &die, DW_AT_type, &type.die);
    /* A stub that stands for the definition in a type unit. */
    if (type.die.addr)
        die_follow(info, &type.die, DW_AT_signature, &type.die);
    return type;
}

static int tag_of(struct type *type)
{
    return type->die.addr ? dwarf_tag(&type->die) : 0;
}

static struct type peel(struct type type)
{
    for (int depth = 0; depth < MAX_DIE_NESTING; depth++) {
        int tag = tag_of(&type);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type &&
            tag != DW_TAG_immutable_type && tag != DW_TAG_template_alias)
            return type;
        type = type_of(type.info, type.die);
    }
    return (struct type){type.info};
}

static enum type_kind kind_of_encoding(unsigned encoding)
{
    /* clang-format off */
    switch (encoding) {
    case DW_ATE_signed: case DW_ATE_signed_char: case DW_ATE_unsigned: case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return TYPE_INTEGER;
    case DW_ATE_boolean: return TYPE_BOOLEAN;
    case DW_ATE_float: return TYPE_FLOAT;
    case DW_ATE_complex_float: return TYPE_COMPLEX;
    default: return TYPE_OTHER;
    }
    /* clang-format on */
}

static enum type_kind kind_of(int tag, unsigned encoding)
{
    /* clang-format off */
    switch (tag) {
    case 0: return TYPE_VOID;
    case DW_TAG_base_type: return kind_of_encoding(encoding);
    case DW_TAG_enumeration_type: return TYPE_ENUM;
    case DW_TAG_pointer_type: return TYPE_POINTER;
    case DW_TAG_reference_type: case DW_TAG_rvalue_reference_type: return TYPE_REFERENCE;
    case DW_TAG_ptr_to_member_type: return TYPE_MEMBER_POINTER;
    case DW_TAG_structure_type: case DW_TAG_class_type: return TYPE_STRUCT;
    case DW_TAG_union_type: return TYPE_UNION;
    case DW_TAG_array_type: return TYPE_ARRAY;
    case DW_TAG_subroutine_type: return TYPE_FUNCTION;
    default: return TYPE_OTHER;
    }
    /* clang-format on */
}

static struct type_facts read_facts(struct type type)
{
    int tag = dwarf_tag(&type.die);
    const char *name = die_string(type.info, &type.die, DW_AT_name);
    uint64_t encoding = 0;

    if (!die_number(&type.die, DW_AT_encoding, &encoding) && tag == DW_TAG_enumeration_type) {
        struct type underlying = peel(type_of(type.info, type.die));
        if (underlying.die.addr)
            die_number(&underlying.die, DW_AT_encoding, &encoding);
    }
    return (struct type_facts){type,
                               kind_of(tag, (unsigned)encoding),
                               tag == DW_TAG_base_type ? (unsigned)encoding : 0,
                               encoding == DW_ATE_signed || encoding == DW_ATE_signed_char,
                               die_has(&type.die, DW_AT_declaration),
                               name ? name : ""};
}

struct type_facts *type_facts(struct type type)
{
    static const struct type_facts of_void = {.bare_name = "", true, true, true, true};
    struct type_facts *facts =
        type.die.addr ? table_get(&type.info->type_facts, type_key(type)) : NULL;

    if (facts)
        return facts;
    struct type peeled = peel(type);
    if (!peeled.die.addr)
        return (struct type_facts *)&of_void;
    struct table *table = &type.info->type_facts;
    if (!(facts = table_get(table, type_key(peeled))) &&
        (facts = ARENA_NEW(&type.info->image->arena, struct type_facts)))
        *facts = read_facts(peeled);
    return facts && table_put(table, type_key(peeled), facts) &&
                   table_put(table, type_key(type), facts)
               ? facts
               : (struct type_facts *)&of_void;
}

struct type type_peel(struct type type)
{
    struct type peeled = type_facts(type)->peeled;

    peeled.info = type.info;
    return peeled;
}

bool type_is_declaration(struct type type)
{
    return type_facts(type)->is_declaration;
}

unsigned type_encoding(struct type type)
{
    return type_facts(type)->encoding;
}

enum type_kind type_kind(struct type type)
{
    return type_facts(type)->kind;
}

bool type_is_signed(struct type type)
{
    return type_facts(type)->is_signed;
}

const char *type_bare_name(struct type type)
{
    return type_facts(type)->bare_name;
}

bool type_subrange(struct type array, Dwarf_Die *subrange)
{
    unsigned dimension = 0;

    array = type_peel(array);
    if (tag_of(&array) == DW_TAG_array_type)
        FOR_EACH_CHILD (*subrange, &array.die)
            if (dwarf_tag(subrange) == DW_TAG_subrange_type && dimension++ == array.dimension)
                return true;
    return false;
}

bool type_length(struct type array, uint64_t *length)
{
    uint64_t lowest = 0;
    Dwarf_Die subrange;

    if (!type_subrange(array, &subrange))
        return false;
    if (die_number(&subrange, DW_AT_count, length))
        return true;
    if (!die_number(&subrange, DW_AT_upper_bound, length))
        return false;
    die_number(&subrange, DW_AT_lower_bound, &lowest);
    *length = (*length + 1 - lowest) & word_mask(debug_info_format(array.info));
    return true;
}

struct type type_target(struct type type)
{
    struct type_facts *facts = type_facts(type);
    struct type inner = facts->peeled;
    Dwarf_Die subrange;

    if (!facts->is_target_read) {
        facts->is_target_read = true;
        inner.dimension++;
        facts->target = facts->kind == TYPE_ARRAY && inner.dimension < MAX_DIE_NESTING &&
                                type_subrange(inner, &subrange)
                            ? inner
                            : type_of(type.info, inner.die);
    }
    return facts->target.die.addr ? facts->target : (struct type){type.info};
}

static bool element_size(struct type type, uint64_t *size)
{
    enum type_kind kind = type_kind(type);

    if (kind == TYPE_VOID || kind == TYPE_FUNCTION)
        return false;
    if (die_number(&type.die, DW_AT_byte_size, size))
        return true;
    *size = debug_info_format(type.info).word_size;
    if (kind == TYPE_MEMBER_POINTER && type_kind(type_target(type)) == TYPE_FUNCTION)
        *size *= 2;
    return kind == TYPE_POINTER || kind == TYPE_REFERENCE || kind == TYPE_MEMBER_POINTER ||
           tag_of(&type) == DW_TAG_unspecified_type;
}

static bool read_size(struct type type, uint64_t *size)
{
    uint64_t count = 1, length;

    for (int depth = 0; depth < MAX_DIE_NESTING; depth++, type = type_target(type)) {
        type = type_peel(type);
        if (tag_of(&type) != DW_TAG_array_type)
            return element_size(type, size) && !__builtin_mul_overflow(*size, count, size);
        if (!type_length(type, &length) || __builtin_mul_overflow(count, length, &count))
            break;
    }
    return false;
}

bool type_size(struct type type, uint64_t *size)
{
    struct type_facts *facts = type_facts(type);

    if (!facts->is_size_read) {
        facts->is_size_read = true;
        facts->has_size = read_size(type, &facts->size);
    }
    if (facts->has_size)
        *size = facts->size;
    return facts->has_size;
}

struct type type_argument(struct type type, unsigned index)
{
    Dwarf_Die child;

    type = type_peel(type);
    if (type.die.addr)
        FOR_EACH_CHILD (child, &type.die)
            if (dwarf_tag(&child) == DW_TAG_template_type_parameter && !index--)
                return type_of(type.info, child);
    return (struct type){type.info};
}

bool function_has_types(struct debug_info *info, Dwarf_Die function)
{
    Dwarf_Die die = function, root, child;

    if (die_inherit(info, &die, DW_AT_type))
        return type_of(info, function).die.addr &&
               die_language(&function) != DW_LANG_Mips_Assembler;
    die_follow(info, &function, DW_AT_abstract_origin, &function);
    if (die_has(&function, DW_AT_prototyped))
        return true;
    FOR_EACH_CHILD (child, &function)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            return true;
    if (dwarf_diecu(&function, &root, NULL, NULL))
        FOR_EACH_CHILD (child, &root)
            if (dwarf_tag(&child) == DW_TAG_base_type)
                return true;
    return false;
}
