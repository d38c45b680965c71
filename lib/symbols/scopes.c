#include "lib/symbols/scopes.h"

#include "lib/symbols/split_unit.h"

static bool is_type(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

static void index_functions(struct unit *unit, bool all, Dwarf_Die *parent, int depth)
{
    uint64_t code_start = unit->info->image->debug->code_start;
    Dwarf_Addr base, start, end;
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram;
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

static bool find_function(struct unit *unit, uint64_t address, Dwarf_Die *function)
{
    const struct range *range = NULL;

    for (size_t i = 0; !range && i < LENGTH(unit->functions); i++) {
        if (i == unit->index_count) {
            index_functions(unit, i, &unit->root, 0);
            range_index_seal(&unit->functions[unit->index_count++]);
        }
        range = range_index_find(&unit->functions[i], address);
    }
    return range && dwarf_offdie(dwarf_cu_getdwarf(unit->root.cu), range->value, function);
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
static bool find_inlined_call(const struct unit *unit, Dwarf_Die *parent, uint64_t address,
                              int depth, Dwarf_Die *call)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && coverage_of(unit, &die, address) == HERE) {
            *call = die;
            return true;
        }
        if (tag_is_block(tag) && depth < MAX_DIE_NESTING &&
            coverage_of(unit, &die, address) != ELSEWHERE &&
            find_inlined_call(unit, &die, address, depth + 1, call))
            return true;
    }
    return false;
}

size_t unit_scopes(struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_SCOPES])
{
    finder_blame(unit->info->image->finder, unit->file);

    size_t count = !unit->lacking && find_function(unit, address, scopes);
    while (count && count < MAX_SCOPES &&
           find_inlined_call(unit, &scopes[count - 1], address, 0, &scopes[count]))
        count++;
    return count;
}
