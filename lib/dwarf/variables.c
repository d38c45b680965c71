#include "lib/dwarf/variables.h"

#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"

struct listing {
    struct debug_info *info;
    struct variable *variables;
    size_t count, room;
    const void *origins[MAX_VARIABLES]; /* of each, as abstract_origin() gives it */
    int tag;                            /* that is wanted */
};

/* The DIE that stands for the source's own declaration. */
static Dwarf_Die abstract_origin(struct debug_info *info, Dwarf_Die die)
{
    for (int i = 0; i < MAX_ORIGINS && die_follow(info, &die, DW_AT_abstract_origin, &die); i++)
        continue;
    return die;
}

static struct variable variable_from(struct debug_info *info, Dwarf_Die die)
{
    Dwarf_Die named = die;
    const char *name =
        die_inherit(info, &named, DW_AT_name) ? die_string(info, &named, DW_AT_name) : NULL;

    return (struct variable){name, die, dwarf_tag(&die) == DW_TAG_formal_parameter};
}

/* An instance takes the place of its origin. gcc may put the two in different blocks. */
static void add_variable(struct listing *listing, Dwarf_Die die, bool is_abstract)
{
    struct variable variable = variable_from(listing->info, die);
    const void *origin = abstract_origin(listing->info, die).addr;
    size_t place = 0;

    /* A declaration is of a global: `extern int x;` */
    if (!(variable.name || variable.is_argument) || die_has(&die, DW_AT_declaration))
        return;
    while (place < listing->count && listing->origins[place] != origin)
        place++;
    if (place == listing->room ||
        (place < listing->count && (is_abstract || listing->variables[place].die.addr != origin)))
        return;
    listing->variables[place] = variable;
    listing->origins[place] = origin;
    listing->count += place == listing->count;
}

static void add_children(struct listing *listing, Dwarf_Die *parent, bool is_abstract, int depth)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        /* A block that states no addresses is part of the one around it. */
        bool is_transparent = tag == DW_TAG_GNU_formal_parameter_pack ||
                              (tag_is_block(tag) && !is_abstract && !die_has(&die, DW_AT_low_pc) &&
                               !die_has(&die, DW_AT_ranges));
        if (tag == listing->tag)
            add_variable(listing, die, is_abstract);
        else if (is_transparent && depth < MAX_DIE_NESTING)
            add_children(listing, &die, is_abstract, depth + 1);
    }
}

/* An inlined or cloned block lists its variables in any order, and leaves out the static ones and
 * some that were optimised away. Its origin has them all, in order. */
static void add_block(struct listing *listing, Dwarf_Die block, int tag)
{
    Dwarf_Die origin = abstract_origin(listing->info, block);

    listing->tag = tag;
    if (origin.addr != block.addr)
        add_children(listing, &origin, true, 0);
    add_children(listing, &block, false, 0);
}

size_t scope_variables(struct unit *unit, Dwarf_Die scope, uint64_t address,
                       struct variable *variables, size_t room)
{
    struct listing listing = {unit->info, variables,
                              .room = room < MAX_VARIABLES ? room : MAX_VARIABLES};
    Dwarf_Die blocks[MAX_SCOPES];

    add_block(&listing, scope, DW_TAG_formal_parameter);
    for (size_t i = scope_blocks(unit, scope, address, blocks); i-- > 0;)
        add_block(&listing, blocks[i], DW_TAG_variable);
    return listing.count;
}

static bool visit_globals(struct debug_info *info, Dwarf_Die *parent, int depth,
                          bool (*visit)(const struct variable *variable, void *context),
                          void *context)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        struct variable variable =
            tag == DW_TAG_variable ? variable_from(info, die) : (struct variable){0};
        if ((variable.name && !visit(&variable, context)) ||
            (tag == DW_TAG_namespace && depth < MAX_DIE_NESTING &&
             !visit_globals(info, &die, depth + 1, visit, context)))
            return false;
    }
    return true;
}

bool unit_visit_globals(struct unit *unit,
                        bool (*visit)(const struct variable *variable, void *context),
                        void *context)
{
    return visit_globals(unit->info, &unit->root, 0, visit, context);
}
