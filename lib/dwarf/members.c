/* The members of structs and unions. */
#include "lib/dwarf/reference.h"
#include "lib/dwarf/type_facts.h"

/* Damaged DWARF can make a struct its own base, many times over. */
enum { MAX_MEMBERS_SEARCHED = 10000 };

/* Old compilers give even a fixed offset as an expression. */
static bool read_byte_offset(struct debug_info *info, Dwarf_Die *die, uint64_t *offset)
{
    struct bytes code = die_block(info, die, DW_AT_data_member_location);

    if (code.failed)
        return die_number(die, DW_AT_data_member_location, offset) ||
               !die_has(die, DW_AT_data_member_location);
    if (bytes_u8(&code) != DW_OP_plus_uconst)
        return false;
    *offset = bytes_uleb(&code);
    return !bytes_left(&code);
}

/* DW_AT_bit_offset counts from the top bit of the field's storage unit, in either byte order. */
static uint64_t old_bit_offset(struct member *member, uint64_t from_top)
{
    uint64_t size = 0;

    if (debug_info_format(member->type.info).big_endian)
        return from_top;
    if (!die_number(&member->die, DW_AT_byte_size, &size))
        type_size(member->type, &size);
    return 8 * size - from_top - member->bit_size;
}

bool member_from_die(struct debug_info *info, Dwarf_Die die, struct member *member)
{
    int tag = dwarf_tag(&die);
    uint64_t offset = 0, bits;

    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || die_has(&die, DW_AT_declaration))
        return false;
    *member = (struct member){die,
                              die_string(info, &die, DW_AT_name),
                              type_of(info, die),
                              .is_base = tag == DW_TAG_inheritance,
                              .is_artificial = die_has(&die, DW_AT_artificial),
                              .is_computed = !read_byte_offset(info, &die, &offset)};
    member->bit_offset = 8 * offset;
    if (!die_number(&die, DW_AT_data_bit_offset, &bits))
        bits = 0;
    if (die_number(&die, DW_AT_bit_size, &member->bit_size) &&
        die_number(&die, DW_AT_bit_offset, &bits))
        bits = old_bit_offset(member, bits);
    member->bit_offset += bits;
    return true;
}

static void read_members(struct type_facts *facts)
{
    struct debug_info *info = facts->peeled.info;
    size_t count = 0;
    Dwarf_Die die;

    facts->are_members_read = true;
    FOR_EACH_CHILD (die, &facts->peeled.die)
        count += dwarf_tag(&die) == DW_TAG_member || dwarf_tag(&die) == DW_TAG_inheritance;
    struct member *members =
        count ? arena_allocate(&info->image->arena, count, sizeof *members) : NULL;
    facts->members = members;
    for (int more = dwarf_child(&facts->peeled.die, &die);
         members && more == 0 && facts->member_count < count; more = dwarf_siblingof(&die, &die))
        if (member_from_die(info, die, members))
            members++->number = ++facts->member_count;
}

bool type_next_member(struct type type, struct member *member)
{
    struct type_facts *facts = type_facts(type);

    if (!facts->are_members_read)
        read_members(facts);
    if (member->number >= facts->member_count)
        return false;
    *member = facts->members[member->number];
    return true;
}

struct member_search {
    const char *name; /* NULL to go by the offset */
    uint64_t bit_offset;
    struct member *found;
    unsigned matches, searched;
};

static bool member_holds(const struct member *member, uint64_t bit_offset)
{
    uint64_t size = 0;
    bool is_sized = type_size(member->type, &size);

    if (member->bit_offset >= bit_offset + 8)
        return false;
    if (!size && type_kind(member->type) == TYPE_ARRAY)
        return true;
    return is_sized &&
           bit_offset < member->bit_offset + (member->bit_size ? member->bit_size : 8 * size);
}

/* A class's own members come first, since they hide those of its bases. */
static void search_members(struct member_search *search, struct type type, uint64_t start,
                           int depth)
{
    bool has_unnamed = false;

    for (struct member member = {0};
         search->searched++ < MAX_MEMBERS_SEARCHED && type_next_member(type, &member);) {
        member.bit_offset += start;
        has_unnamed |= !member.name;
        if (!member.name || member.is_computed ||
            !(search->name ? strcmp(member.name, search->name) == 0
                           : member_holds(&member, search->bit_offset)))
            continue;
        if (!search->matches++)
            *search->found = member;
        if (search->name)
            return;
    }
    for (struct member member = {0}; has_unnamed && depth < MAX_DIE_NESTING &&
                                     search->searched++ < MAX_MEMBERS_SEARCHED &&
                                     type_next_member(type, &member);)
        if (!member.name && !member.is_computed && !(search->name && search->matches))
            search_members(search, member.type, start + member.bit_offset, depth + 1);
}

bool type_find_member(struct type type, const char *name, struct member *member)
{
    struct member_search search = {name, .found = member};

    search_members(&search, type, 0, 0);
    return search.matches;
}

bool type_member_at(struct type type, uint64_t offset, struct member *member)
{
    struct member_search search = {NULL, 8 * offset, member};

    search_members(&search, type, 0, 0);
    return search.matches == 1;
}
