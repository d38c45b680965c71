/* A Rust enum is a struct of variants, of which a discriminant picks one. */
#include "lib/dwarf/reference.h"
#include "lib/values/describe.h"

/* Read once for each struct. One that is no enum has none. */
struct variants {
    struct member discriminant;
    struct variant {
        struct variant *next;
        struct member fields;
        bool is_default; /* it stands for all values that no other has */
        uint64_t value;
        struct bytes wide_value; /* has failed, unless the discriminant has 128 bits */
    } * first;
};

static bool find_child(Dwarf_Die parent, int tag, Dwarf_Die *child)
{
    FOR_EACH_CHILD (*child, &parent)
        if (dwarf_tag(child) == tag)
            return true;
    return false;
}

static void read_variants(struct variants *variants, struct type type, struct arena *arena)
{
    Dwarf_Die part, die, fields;

    if (!find_child(type.die, DW_TAG_variant_part, &part))
        return;
    if (die_follow(type.info, &part, DW_AT_discr, &die))
        member_from_die(type.info, die, &variants->discriminant);
    FOR_EACH_CHILD (die, &part) {
        struct variant variant = {variants->first, .is_default = !die_has(&die, DW_AT_discr_value),
                                  .wide_value = die_block(type.info, &die, DW_AT_discr_value)};
        die_number(&die, DW_AT_discr_value, &variant.value);
        if (dwarf_tag(&die) == DW_TAG_variant && find_child(die, DW_TAG_member, &fields) &&
            member_from_die(type.info, fields, &variant.fields))
            variants->first = arena_copy(arena, &variant, sizeof variant);
    }
}

static const struct variants *variants_of(const struct typed_value *value, struct arena *arena)
{
    struct table *table = &value->frame->model->enum_variants;
    struct variants *variants = table_get(table, type_key(value->type));

    if (!variants && (variants = ARENA_NEW(arena, struct variants)) &&
        table_put(table, type_key(value->type), variants))
        read_variants(variants, value->type, arena);
    return variants;
}

static bool is_selected(const struct typed_value *discriminant, const struct variant *variant,
                        enum missing *missing)
{
    uint64_t number, size = 0;
    uint8_t bytes[16];

    type_size(discriminant->type, &size);
    if (!variant->wide_value.failed)
        return size == sizeof bytes && bytes_left(&variant->wide_value) == size &&
               !(*missing = value_read(discriminant, bytes, size)) &&
               memcmp(bytes, variant->wide_value.at, size) == 0;
    return !(*missing = value_number(discriminant, &number)) &&
           !((variant->value ^ number) << (64 - 8 * size) % 64);
}

bool describe_rust_enum(struct description *out, const struct typed_value *value)
{
    const struct variants *variants = variants_of(value, out->arena);
    const struct variant *selected = NULL;
    enum missing missing = NOT_MISSING;

    if (!variants || !variants->first)
        return false;
    struct typed_value discriminant = value_member(value, &variants->discriminant);
    for (const struct variant *variant = variants->first;
         variant && !missing && (!selected || selected->is_default); variant = variant->next)
        if (variant->is_default || is_selected(&discriminant, variant, &missing))
            selected = variant;
    if (missing || !selected) {
        describe_missing(out, missing ? missing : MISSING_TYPE);
        return true;
    }
    struct typed_value fields = value_member(value, &selected->fields);
    /* The variants of an async function's state go by numbers, but their types have names. */
    out->shown->value = type_bare_name(selected->fields.type);
    describe_members(out, &fields);
    return true;
}
