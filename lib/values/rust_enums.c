/* A Rust enum is a struct of variants, of which a discriminant picks one. */
#include "lib/dwarf/reference.h"
#include "lib/values/describe.h"

static bool find_child(Dwarf_Die parent, int tag, Dwarf_Die *child)
{
    FOR_EACH_CHILD (*child, &parent)
        if (dwarf_tag(child) == tag)
            return true;
    return false;
}

/* A discriminant of 128 bits is given as a block. */
static bool is_selected(const struct typed_value *discriminant, Dwarf_Die *variant,
                        enum missing *missing)
{
    struct bytes block = die_block(discriminant->type.info, variant, DW_AT_discr_value);
    uint64_t wanted, number, size = 0;
    uint8_t bytes[16];

    type_size(discriminant->type, &size);
    if (!block.failed)
        return size == sizeof bytes && bytes_left(&block) == size &&
               !(*missing = value_read(discriminant, bytes, size)) &&
               memcmp(bytes, block.at, size) == 0;
    return !(*missing = value_number(discriminant, &number)) &&
           die_number(variant, DW_AT_discr_value, &wanted) &&
           !((wanted ^ number) << (64 - 8 * size));
}

/* The variant with no value of its own stands for all other values. */
static enum missing select_variant(const struct typed_value *value, Dwarf_Die part,
                                   Dwarf_Die *selected)
{
    struct typed_value discriminant = {value->frame, {value->type.info}, MISSING_TYPE};
    enum missing missing = NOT_MISSING;
    struct member member;
    Dwarf_Die die;

    if (die_follow(value->type.info, &part, DW_AT_discr, &die) &&
        member_from_die(value->type.info, die, &member))
        discriminant = value_member(value, &member);
    FOR_EACH_CHILD (die, &part) {
        if (dwarf_tag(&die) != DW_TAG_variant)
            continue;
        bool is_default = !die_has(&die, DW_AT_discr_value);
        if (is_default || is_selected(&discriminant, &die, &missing))
            *selected = die;
        if (missing || (!is_default && selected->addr == die.addr))
            break;
    }
    return missing;
}

bool describe_rust_enum(struct description *out, const struct typed_value *value)
{
    Dwarf_Die part, variant = {0}, die;
    struct member member;

    if (!find_child(value->type.die, DW_TAG_variant_part, &part))
        return false;
    enum missing missing = select_variant(value, part, &variant);
    if (missing || !variant.addr || !find_child(variant, DW_TAG_member, &die) ||
        !member_from_die(value->type.info, die, &member)) {
        describe_missing(out, missing ? missing : MISSING_TYPE);
        return true;
    }
    struct typed_value fields = value_member(value, &member);
    /* The variants of an async function's state go by numbers, but their types have names. */
    out->shown->value = type_bare_name(member.type);
    describe_members(out, &fields);
    return true;
}
