/* Finds the definition of a struct that a unit only declares. C hides structs that way, and C++
 * compilers describe a class only in the unit that has its virtual table or constructor. */
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/type_facts.h"

#include <xxhash.h>

struct definition {
    Dwarf_Die die;
    struct definition *next; /* with the same unqualified name */
};

static uint64_t name_key(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static bool is_aggregate(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void add_definition(struct debug_info *info, Dwarf_Die *die)
{
    Dwarf_Die named = *die;
    const char *name =
        die_inherit(info, &named, DW_AT_name) ? die_string(&named, DW_AT_name) : NULL;
    struct definition *added = name ? ARENA_NEW(&info->image->arena, struct definition) : NULL;

    if (!added)
        return;
    *added = (struct definition){*die, table_get(&info->definitions, name_key(name))};
    table_put(&info->definitions, name_key(name), added);
}

static void index_definitions(struct debug_info *info, Dwarf_Die *parent, bool is_c, int depth)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        if (is_aggregate(tag) && !die_has(&die, DW_AT_declaration))
            add_definition(info, &die);
        if (!is_c && depth < MAX_DIE_NESTING && (tag == DW_TAG_namespace || is_aggregate(tag)))
            index_definitions(info, &die, false, depth + 1);
    }
}

static void index_unit(struct debug_info *info, Dwarf_Die *root)
{
    if (root->addr)
        index_definitions(info, root, language_is_c(die_language(root)), 0);
}

/* The image's own units, then those that dwz has moved to the supplement. False after the last. */
static bool index_next_unit(struct debug_info *info)
{
    struct definition_search *search = &info->definition_search;
    Dwarf *handle = search->stage ? info->supplement.handle : info->data.handle;
    Dwarf_Die root;

    if (search->stage > 1 || (!search->stage && !debug_info_reach(info, search->offset)))
        return false;
    if (dwarf_get_units(handle, search->unit, &search->unit, NULL, NULL, &root, NULL) != 0) {
        *search = (struct definition_search){.stage = search->stage + 1};
        return true;
    }
    if (!root.addr)
        return true;
    uint64_t offset = dwarf_dieoffset(&root) - dwarf_cuoffset(&root);
    if (dwarf_next_unit(handle, offset, &search->offset, NULL, NULL, NULL, NULL, NULL, NULL, NULL))
        search->offset = UINT64_MAX;
    struct unit *split =
        !search->stage && (die_has(&root, DW_AT_dwo_name) || die_has(&root, DW_AT_GNU_dwo_name))
            ? debug_info_next_unit(info, &offset)
            : NULL;
    index_unit(info, split ? &split->root : &root);
    return true;
}

static bool have_same_layout(struct type a, struct type b)
{
    struct member of_a = {0}, of_b = {0};

    while (type_next_member(a, &of_a))
        if (!type_next_member(b, &of_b) || of_a.bit_offset != of_b.bit_offset ||
            strcmp(of_a.name ? of_a.name : "", of_b.name ? of_b.name : "") != 0)
            return false;
    return !type_next_member(b, &of_b);
}

/* In C, each file may have a struct of its own by one name. Then nothing says which is meant. */
static struct type define_in_c(struct type declared, uint64_t key)
{
    struct type found = declared;

    while (index_next_unit(declared.info))
        continue;
    for (struct definition *at = table_get(&declared.info->definitions, key); at; at = at->next) {
        struct type candidate = {declared.info, at->die};
        if (found.die.addr == declared.die.addr)
            found = candidate;
        else if (!have_same_layout(found, candidate))
            return declared;
    }
    return found;
}

/* C++ allows a name one definition, so the first will do. */
static struct type define_by_qualified_name(struct type declared, uint64_t key)
{
    const char *name = type_name(declared);
    const struct definition *tried = NULL;

    if (strstr(name, "(anonymous namespace)"))
        return declared;
    do {
        const struct definition *latest = table_get(&declared.info->definitions, key);
        for (const struct definition *at = latest; at != tried; at = at->next) {
            struct type candidate = {declared.info, at->die};
            const char *other = scope_name(declared.info, at->die).text;
            if (other && strcmp(other, name) == 0)
                return candidate;
        }
        tried = latest;
    } while (index_next_unit(declared.info));
    return declared;
}

struct type type_define(struct type type)
{
    struct type_facts *facts = type_facts(type);

    if (!facts->is_declaration || (facts->kind != TYPE_STRUCT && facts->kind != TYPE_UNION))
        return type_peel(type);
    if (!facts->is_defined) {
        uint64_t key = name_key(facts->bare_name);
        facts->definition = language_is_c(die_language(&facts->peeled.die))
                                ? define_in_c(facts->peeled, key)
                                : define_by_qualified_name(facts->peeled, key);
        facts->is_defined = true;
    }
    return facts->definition;
}
