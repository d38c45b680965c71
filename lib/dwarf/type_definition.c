/* Finds the definition of a struct that a unit only declares. C hides structs that way, and C++
 * compilers describe a class only in the unit that has its virtual table or constructor. */
#include "lib/dwarf/outline.h"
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
    const struct outline *outline = die_outline(info, parent);

    for (size_t i = 0; i < outline->count; i++) {
        Dwarf_Die die = outline_child(outline, parent, i);
        int tag = dwarf_tag(&die);
        if (is_aggregate(tag) && !die_has(&die, DW_AT_declaration))
            add_definition(info, &die);
        if (!is_c && depth < MAX_DIE_NESTING && (tag == DW_TAG_namespace || is_aggregate(tag)))
            index_definitions(info, &die, false, depth + 1);
    }
}

/* A walk over the image's own units, then those that dwz has moved to the supplement. */
struct unit_walk {
    struct debug_info *info;
    Dwarf *handle;
    Dwarf_CU *unit;
    Dwarf_Off next;
    const uint8_t *name_offset; /* the four bytes by which the wanted name is given; or NULL */
};

/* The linker merges equal strings, so a unit that lacks those four bytes lacks the name. Looking
 * for them is far quicker than reading a unit, but has to be done again for each name. */
static struct unit_walk unit_walk_for(struct type declared)
{
    enum { MAX_FILTERED_SEARCHES = 16 };
    struct debug_info *info = declared.info;
    Dwarf_Attribute name;
    bool is_filtered = dwarf_attr(&declared.die, DW_AT_name, &name) && name.form == DW_FORM_strp &&
                       dwarf_cu_getdwarf(name.cu) == info->data.handle && dwarf_formstring(&name) &&
                       info->definition_searches++ < MAX_FILTERED_SEARCHES;

    return (struct unit_walk){info, info->data.handle,
                              .name_offset = is_filtered ? name.valp : NULL};
}

/* Far quicker than memmem(), by looking for the highest byte: in DWARF, those are the rarest. */
static bool has_word(struct bytes unit, const uint8_t word[4])
{
    size_t rare = 0;

    for (size_t i = 1; i < 4; i++)
        rare = word[i] > word[rare] ? i : rare;
    for (const uint8_t *found; bytes_left(&unit) >= 4 &&
                               (found = memchr(unit.at + rare, word[rare], bytes_left(&unit) - 3));
         unit.at = found - rare + 1)
        if (memcmp(found - rare, word, 4) == 0)
            return true;
    return false;
}

static bool may_have_name(const struct unit_walk *walk, Dwarf_Die *root, uint64_t offset)
{
    struct bytes rest = bytes_from(walk->info->data.sections[DWARF_INFO], offset),
                 unit = bytes_take(&rest, walk->next - offset);
    Dwarf_Attribute producer;

    return !walk->name_offset || walk->handle != walk->info->data.handle ||
           !dwarf_attr(root, DW_AT_producer, &producer) || producer.form != DW_FORM_strp ||
           has_word(unit, walk->name_offset);
}

/* False after the last. */
static bool index_next_unit(struct unit_walk *walk)
{
    struct debug_info *info = walk->info;
    bool is_own = walk->handle == info->data.handle;
    Dwarf_Die root;

    if (!walk->handle || (is_own && !debug_info_reach(info, walk->next)))
        return false;
    if (dwarf_get_units(walk->handle, walk->unit, &walk->unit, NULL, NULL, &root, NULL) != 0) {
        *walk = (struct unit_walk){info, is_own ? info->supplement.handle : NULL};
        return true;
    }
    if (!root.addr)
        return true;
    uint64_t offset = dwarf_dieoffset(&root) - dwarf_cuoffset(&root);
    if (dwarf_next_unit(walk->handle, offset, &walk->next, NULL, NULL, NULL, NULL, NULL, NULL,
                        NULL))
        walk->next = UINT64_MAX;
    bool is_skeleton =
        is_own && (die_has(&root, DW_AT_dwo_name) || die_has(&root, DW_AT_GNU_dwo_name));
    if (table_get(&info->indexed_units, (uintptr_t)root.addr) ||
        !(is_skeleton || dwarf_tag(&root) != DW_TAG_compile_unit ||
          may_have_name(walk, &root, offset)) ||
        !table_put(&info->indexed_units, (uintptr_t)root.addr, root.addr))
        return true;
    const struct unit *split = is_skeleton ? debug_info_next_unit(info, &offset) : NULL;
    root = split ? split->root : root;
    index_definitions(info, &root, language_is_c(die_language(&root)), 0);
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

    for (struct unit_walk walk = unit_walk_for(declared); index_next_unit(&walk);)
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
    struct unit_walk walk = unit_walk_for(declared);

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
    } while (index_next_unit(&walk));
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
