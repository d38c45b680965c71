/* Finds the definition of a struct that a unit only declares. C hides structs that way, and C++
 * compilers describe a class only in the unit that has its virtual table or constructor. */
#include "lib/dwarf/type_definition.h"

#include "lib/dwarf/class_home.h"
#include "lib/dwarf/outline.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/type_facts.h"

#include <xxhash.h>

struct definition {
    Dwarf_Die die;
    size_t unit_number;      /* in the order of a walk */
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

struct definition_walk {
    struct debug_info *info;
    definition_visitor *visit;
    void *context;
    bool is_c;
};

static void visit_definitions(const struct definition_walk *walk, Dwarf_Die *parent, int depth)
{
    const struct outline *outline = die_outline(walk->info, parent);

    for (size_t i = 0; i < outline->count; i++) {
        Dwarf_Die die = outline_child(outline, parent, i), named = die;
        int tag = dwarf_tag(&die);
        const char *name = is_aggregate(tag) && !die_has(&die, DW_AT_declaration) &&
                                   die_inherit(walk->info, &named, DW_AT_name)
                               ? die_string(walk->info, &named, DW_AT_name)
                               : NULL;
        if (name)
            walk->visit(walk->context, &die, name_key(name));
        if (!walk->is_c && depth < MAX_DIE_NESTING &&
            (tag == DW_TAG_namespace || is_aggregate(tag)))
            visit_definitions(walk, &die, depth + 1);
    }
}

void unit_visit_definitions(struct debug_info *info, Dwarf_Die *root, definition_visitor *visit,
                            void *context)
{
    visit_definitions(
        &(struct definition_walk){info, visit, context, language_is_c(die_language(root))}, root,
        0);
}

/* A walk over the image's own units, then those that dwz has moved to the supplement. */
struct unit_walk {
    struct debug_info *info;
    Dwarf *handle;
    Dwarf_CU *unit;
    size_t unit_count; /* so far */
    Dwarf_Off next;
    struct definers definers;
    const uint8_t *name_offset; /* the four bytes by which the wanted name is given; or NULL */
};

static void add_definition(void *context, Dwarf_Die *die, uint64_t key)
{
    const struct unit_walk *walk = context;
    struct debug_info *info = walk->info;
    struct definition *added = ARENA_NEW(&info->image->arena, struct definition);

    if (!added)
        return;
    *added = (struct definition){*die, walk->unit_count, table_get(&info->definitions, key)};
    table_put(&info->definitions, key, added);
}

/* The linker merges equal strings, so a unit that lacks those four bytes lacks the name. Looking
 * for them is far quicker than reading a unit, but has to be done again for each name. */
static struct unit_walk unit_walk_for(struct type declared, uint64_t key)
{
    enum { MAX_FILTERED_SEARCHES = 16 };
    struct debug_info *info = declared.info;
    Dwarf_Attribute name;
    struct definers definers = unit_tables_definers(&info->tables, key);
    bool is_filtered = !definers.entries && dwarf_attr(&declared.die, DW_AT_name, &name) &&
                       name.form == DW_FORM_strp &&
                       dwarf_cu_getdwarf(name.cu) == info->data.handle && dwarf_formstring(&name) &&
                       info->definition_searches++ < MAX_FILTERED_SEARCHES;

    return (struct unit_walk){info, info->data.handle, .definers = definers,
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

static void index_unit(struct unit_walk *walk, Dwarf_Die root, uint64_t offset, bool is_own)
{
    struct debug_info *info = walk->info;
    bool is_skeleton =
        is_own && (die_has(&root, DW_AT_dwo_name) || die_has(&root, DW_AT_GNU_dwo_name));

    if (!(is_skeleton || dwarf_tag(&root) != DW_TAG_compile_unit ||
          may_have_name(walk, &root, offset)) ||
        !table_put(&info->indexed_units, (uintptr_t)root.addr, root.addr))
        return;
    const struct unit *split = is_skeleton ? debug_info_next_unit(info, &offset) : NULL;
    root = split ? split->root : root;
    unit_visit_definitions(info, &root, add_definition, walk);
}

/* False after the last. */
static bool index_next_unit(struct unit_walk *walk)
{
    struct debug_info *info = walk->info;
    struct bytes own_units = info->data.sections[DWARF_INFO];
    bool is_own = walk->handle == info->data.handle;
    Dwarf_Die root;

    if (!walk->handle || (is_own && !debug_info_reach_heads(info, walk->next)))
        return false;
    if (dwarf_get_units(walk->handle, walk->unit, &walk->unit, NULL, NULL, &root, NULL) != 0) {
        *walk = (struct unit_walk){info, is_own ? info->supplement.handle : NULL,
                                   .unit_count = walk->unit_count};
        return true;
    }
    walk->unit_count++;
    /* The units of .debug_types come after those of .debug_info, and are always there. */
    bool is_in_info = is_own && walk->next < bytes_left(&own_units);
    uint64_t offset = walk->next;
    walk->next = is_in_info ? dwarf_unit_end(own_units, offset) : offset;
    if (!root.addr || table_get(&info->indexed_units, (uintptr_t)root.addr) ||
        (is_in_info && walk->definers.entries && !definers_include(walk->definers, offset)))
        return true;
    if (is_in_info && !debug_info_reach(info, offset))
        return false;
    index_unit(walk, root, offset, is_in_info);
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
    const struct definition *first = NULL;

    for (struct unit_walk walk = unit_walk_for(declared, key); index_next_unit(&walk);)
        continue;
    for (struct definition *at = table_get(&declared.info->definitions, key); at; at = at->next) {
        if (first && !have_same_layout((struct type){declared.info, first->die},
                                       (struct type){declared.info, at->die}))
            return declared;
        if (!first || at->unit_number < first->unit_number)
            first = at;
    }
    return first ? (struct type){declared.info, first->die} : declared;
}

struct wanted_class {
    struct debug_info *info;
    const char *name;
    uint64_t key;
    Dwarf_Die found;
};

static bool is_named(struct debug_info *info, Dwarf_Die die, const char *name)
{
    const char *its_name = scope_name(info, die).text;

    return its_name && strcmp(its_name, name) == 0;
}

static void note_if_wanted(void *context, Dwarf_Die *die, uint64_t key)
{
    struct wanted_class *wanted = context;

    if (key == wanted->key && !wanted->found.addr && is_named(wanted->info, *die, wanted->name))
        wanted->found = *die;
}

/* A trail needs a few classes, which are quickest found this way. Values need so many that a walk
 * over all units costs less. */
static bool find_at_home(struct wanted_class *wanted)
{
    enum { MAX_HOME_SEARCHES = 8 };
    struct unit *homes[MAX_CLASS_HOMES];
    size_t count = wanted->info->home_searches++ < MAX_HOME_SEARCHES
                       ? class_homes(wanted->info, wanted->name, homes)
                       : 0;

    for (size_t i = 0; i < count && !wanted->found.addr; i++)
        unit_visit_definitions(wanted->info, &homes[i]->root, note_if_wanted, wanted);
    return wanted->found.addr;
}

/* C++ allows a name one definition. For programs that break that rule, the choice does not
 * depend on which units have been read before. */
static struct type define_by_qualified_name(struct type declared, uint64_t key)
{
    const char *name = type_name(declared);
    const struct definition *tried = NULL, *first = NULL;
    struct wanted_class wanted = {declared.info, name, key};

    if (strstr(name, "(anonymous namespace)"))
        return declared;
    if (find_at_home(&wanted))
        return (struct type){declared.info, wanted.found};
    struct unit_walk walk = unit_walk_for(declared, key);
    do {
        const struct definition *latest = table_get(&declared.info->definitions, key);
        for (const struct definition *at = latest; at != tried; at = at->next)
            if ((!first || at->unit_number < first->unit_number) &&
                is_named(declared.info, at->die, name))
                first = at;
        tried = latest;
    } while ((!first || walk.unit_count < first->unit_number) && index_next_unit(&walk));
    return first ? (struct type){declared.info, first->die} : declared;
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
