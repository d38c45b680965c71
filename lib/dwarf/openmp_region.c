#include "lib/dwarf/openmp_region.h"

#include "lib/base/text.h"
#include "lib/dwarf/scopes.h"

#include <string.h>

struct parent_search {
    struct debug_info *info;
    const struct unit *unit; /* may be NULL */
    struct scope_declaration region;
    Dwarf_Die *parent;
    uint64_t line;
};

static bool is_regions_file(const struct parent_search *search, uint64_t file)
{
    return file == search->region.file ||
           (search->unit &&
            line_table_is_same_file(&search->unit->lines, file, search->region.file));
}

static void search_within(struct parent_search *search, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;

    FOR_EACH_CHILD (child, scope) {
        if (dwarf_tag(&child) == DW_TAG_namespace && depth < MAX_DIE_NESTING)
            search_within(search, &child, depth + 1);
        if (dwarf_tag(&child) != DW_TAG_subprogram || die_has(&child, DW_AT_declaration))
            continue;
        struct scope_declaration each = scope_declaration(search->info, child);
        /* Other regions, and lambdas, start within the function that is sought. */
        if (each.name && *each.name != '.' && !text_starts_with(each.name, "operator()") &&
            is_regions_file(search, each.file) && each.line <= search->region.line &&
            each.line > search->line) {
            search->line = each.line;
            *search->parent = child;
        }
    }
}

bool openmp_region_parent(struct debug_info *info, Dwarf_Die region, const char *name,
                          Dwarf_Die *parent)
{
    Dwarf_Die root;

    if (!text_starts_with(name, ".omp_") || !dwarf_diecu(&region, &root, NULL, NULL))
        return false;
    struct parent_search search = {info, debug_info_unit_of_die(info, region),
                                   scope_declaration(info, region), parent};
    search_within(&search, &root, 0);
    return search.line;
}
