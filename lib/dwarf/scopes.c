#include "lib/dwarf/scopes.h"

#include "lib/dwarf/outline.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/split_unit.h"

static bool is_type(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* A definition with no address, which is not merely there to be inlined. */
static bool is_codeless(Dwarf_Die *function)
{
    return !die_has(function, DW_AT_low_pc) && !die_has(function, DW_AT_declaration) &&
           !die_has(function, DW_AT_ranges) && !die_has(function, DW_AT_inline);
}

static void index_functions(struct unit *unit, bool all, Dwarf_Die *parent, int depth)
{
    uint64_t code_start = unit->info->image->debug->code_start;
    const struct outline *outline = die_outline(unit->info, parent);
    Dwarf_Addr base, start, end;

    for (size_t i = 0; i < outline->count; i++) {
        Dwarf_Die die = outline_child(outline, parent, i);
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram;
        unit->has_codeless_function |= is_function && is_codeless(&die);
        for (ptrdiff_t next = 0;
             is_function && (next = unit_die_ranges(unit, &die, next, &base, &start, &end)) > 0;)
            if (start && start >= code_start)
                range_index_add(&unit->functions[all], start, end, dwarf_dieoffset(&die));
        if (depth < MAX_DIE_NESTING &&
            (tag == DW_TAG_namespace || tag == DW_TAG_module ||
             (all && (is_function || is_type(tag) || tag_is_block(tag)))))
            index_functions(unit, all, &die, depth + 1);
    }
}

void unit_index_functions(struct unit *unit, size_t level)
{
    if (level != unit->index_count)
        return;
    if (!unit_tables_fill_functions(unit, level))
        index_functions(unit, level, &unit->root, 0);
    range_index_seal(&unit->functions[unit->index_count++]);
}

void unit_list_loose_addresses(struct unit *unit)
{
    const struct range *holder = NULL; /* of the last row, and so mostly of the next */

    if (unit_tables_fill_loose_addresses(unit))
        return;
    line_table_run(&unit->lines);
    ARRAY_FOR_EACH (row, &unit->lines.rows)
        if ((!holder || row->address < holder->start || row->address >= holder->end) &&
            !(holder = range_index_find(&unit->functions[0], row->address)))
            ARRAY_PUSH(&unit->loose_addresses, row->address);
}

size_t unit_functions_at(struct unit *unit, uint64_t address, Dwarf_Die *functions, size_t room)
{
    const struct range *best = NULL;
    size_t level = 0, count = 0;

    finder_blame(unit->info->image->finder, unit->file);
    for (; !unit->lacking && !best && level < LENGTH(unit->functions); level++) {
        unit_index_functions(unit, level);
        best = range_index_find(&unit->functions[level], address);
    }
    if (!best)
        return 0;
    struct range_search search = range_index_search(&unit->functions[level - 1], address);
    for (const struct range *range; count < room && (range = range_search_next(&search));)
        count += range->start == best->start && range->end == best->end &&
                 dwarf_offdie(dwarf_cu_getdwarf(unit->root.cu), range->value, &functions[count]);
    return count;
}

static bool has_own_code(const struct unit *unit, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;

    return unit_die_ranges(unit, function, 0, &base, &start, &end) > 0 && start &&
           start >= unit->info->image->debug->code_start && start < end;
}

/* An instance that the linker has folded is better than the abstract function that it is of. */
static void find_folded(struct unit *unit, Dwarf_Die *parent, const char *symbol, int depth,
                        Dwarf_Die *found)
{
    const struct outline *outline = die_outline(unit->info, parent);

    for (size_t i = 0; i < outline->count; i++) {
        Dwarf_Die die = outline_child(outline, parent, i);
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && !die_has(&die, DW_AT_declaration) &&
            (!found->addr || die_has(&die, DW_AT_low_pc)) && !has_own_code(unit, &die) &&
            scope_is_symbol(unit->info, die, symbol))
            *found = die;
        if (depth < MAX_DIE_NESTING && (tag == DW_TAG_namespace || tag == DW_TAG_module))
            find_folded(unit, &die, symbol, depth + 1, found);
    }
}

bool unit_find_folded(struct unit *unit, const char *symbol, Dwarf_Die *function)
{
    *function = (Dwarf_Die){0};
    find_folded(unit, &unit->root, symbol, 0, function);
    return function->addr;
}

enum coverage { NO_CODE, ELSEWHERE, HERE };

static enum coverage coverage_of(const struct unit *unit, Dwarf_Die *die, uint64_t address)
{
    enum coverage coverage = NO_CODE;
    Dwarf_Addr base, start, end;

    for (ptrdiff_t next = 0; (next = unit_die_ranges(unit, die, next, &base, &start, &end)) > 0;
         coverage = ELSEWHERE)
        if (start <= address && address < end)
            return HERE;
    return coverage;
}

/* Looks through blocks, which may or may not state their ranges. */
static bool find_inner_scope(const struct unit *unit, Dwarf_Die *parent, uint64_t address,
                             bool wants_block, int depth, Dwarf_Die *found)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        bool is_wanted = wants_block ? tag_is_block(tag) : tag == DW_TAG_inlined_subroutine;
        enum coverage coverage =
            is_wanted || tag_is_block(tag) ? coverage_of(unit, &die, address) : ELSEWHERE;
        if (coverage == HERE && is_wanted) {
            *found = die;
            return true;
        }
        if (coverage != ELSEWHERE && tag_is_block(tag) && depth < MAX_DIE_NESTING &&
            find_inner_scope(unit, &die, address, wants_block, depth + 1, found))
            return true;
    }
    return false;
}

static size_t list_nested_scopes(const struct unit *unit, Dwarf_Die outermost, uint64_t address,
                                 bool wants_block, Dwarf_Die scopes[MAX_SCOPES])
{
    size_t count = 1;

    scopes[0] = outermost;
    while (count < MAX_SCOPES &&
           find_inner_scope(unit, &scopes[count - 1], address, wants_block, 0, &scopes[count]))
        count++;
    return count;
}

size_t function_scopes(struct unit *unit, Dwarf_Die function, uint64_t address,
                       Dwarf_Die scopes[MAX_SCOPES])
{
    return list_nested_scopes(unit, function, address, false, scopes);
}

size_t scope_blocks(struct unit *unit, Dwarf_Die scope, uint64_t address,
                    Dwarf_Die blocks[MAX_SCOPES])
{
    return list_nested_scopes(unit, scope, address, true, blocks);
}

size_t unit_scopes(struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_SCOPES])
{
    return unit_functions_at(unit, address, scopes, 1)
               ? function_scopes(unit, scopes[0], address, scopes)
               : 0;
}
