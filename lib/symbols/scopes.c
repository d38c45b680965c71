#include "lib/symbols/scopes.h"

#include "lib/symbols/demangle.h"
#include "lib/symbols/split_unit.h"

#include <dwarf.h>

enum { MAX_NESTING = 64, MAX_REFERENCES = 16 };

#define FOR_EACH_CHILD(child, parent)                           \
    for (int more_ = dwarf_child(parent, &(child)); more_ == 0; \
         more_ = dwarf_siblingof(&(child), &(child)))

static bool is_type(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth)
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
                range_index_add(&unit->functions, start, end, dwarf_dieoffset(&die));
        if (depth < MAX_NESTING &&
            (tag == DW_TAG_namespace || tag == DW_TAG_module ||
             (unit->indexed == INDEX_ALL && (is_function || is_type(tag) || is_block(tag)))))
            index_functions(unit, &die, depth + 1);
    }
}

static bool find_function(struct unit *unit, uint64_t address, Dwarf_Die *function)
{
    const struct range *range;

    while (!(range = range_index_find(&unit->functions, address)) && unit->indexed != INDEX_ALL) {
        unit->indexed++;
        range_index_deinit(&unit->functions);
        index_functions(unit, &unit->root, 0);
        range_index_seal(&unit->functions);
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
        if (is_block(tag) && depth < MAX_NESTING && coverage_of(unit, &die, address) != ELSEWHERE &&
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

/* libdw looks for the target of DWARF 5's supplementary forms in the wrong file. */
static bool resolve_reference(Dwarf_Attribute *attribute, Dwarf_Die *die)
{
    if (attribute->form != DW_FORM_ref_sup4 && attribute->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(attribute, die);

    Dwarf *supplement = dwarf_getalt(dwarf_cu_getdwarf(attribute->cu));
    Dwarf_Attribute number = *attribute;
    Dwarf_Word offset;
    number.form = attribute->form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
    return supplement && dwarf_formudata(&number, &offset) == 0 &&
           dwarf_offdie(supplement, offset, die);
}

/* Moves to the DIE that this one is an instance or the definition of. */
static bool follow_reference(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;

    return (dwarf_attr(die, DW_AT_abstract_origin, &attribute) ||
            dwarf_attr(die, DW_AT_specification, &attribute)) &&
           resolve_reference(&attribute, die);
}

/* Moves from `parent` to its child that is, or holds, the DIE at `address`. */
static bool step_toward(Dwarf_Die *parent, const void *address)
{
    Dwarf_Die child, best = {0};

    FOR_EACH_CHILD (child, parent) {
        if (child.addr > address)
            break;
        best = child;
    }
    *parent = best;
    return best.addr;
}

/* gcc gives no mangled name to what has no linkage, so its namespaces and classes are put first. */
static const char *qualify(Dwarf_Die *declaration, const char *name, struct arena *arena)
{
    const char *prefix = "";
    Dwarf_Die scope;

    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return name;
    for (int i = 0; prefix && i < MAX_NESTING && step_toward(&scope, declaration->addr) &&
                    scope.addr != declaration->addr;
         i++) {
        int tag = dwarf_tag(&scope);
        Dwarf_Die named = scope;
        const char *part = die_string(&named, DW_AT_name);
        for (int j = 0; !part && j < MAX_REFERENCES && follow_reference(&named); j++)
            part = die_string(&named, DW_AT_name);
        if (!part && !is_block(tag))
            part = tag == DW_TAG_namespace                ? "(anonymous namespace)"
                   : strncmp(name, "operator()", 10) == 0 ? "{lambda}"
                                                          : "{unnamed}";
        if (part)
            prefix = arena_format(arena, "%s%s::", prefix, part);
    }
    return prefix && *prefix ? arena_format(arena, "%s%s", prefix, name) : name;
}

static bool has_namespaces(Dwarf_Die *die)
{
    uint64_t language = 0;
    Dwarf_Die root;

    /* A unit that dwz has made may name no language. */
    return dwarf_diecu(die, &root, NULL, NULL) &&
           (!die_number(&root, DW_AT_language, &language) || language == DW_LANG_C_plus_plus ||
            language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
            language == DW_LANG_Rust);
}

const char *scope_name(Dwarf_Die scope, struct arena *arena)
{
    const char *name = NULL;
    Dwarf_Die declaration = scope;
    bool is_external = false;
    int references = 0;

    do {
        /* A C function's linkage name is an internal alias, such as glibc's __GI_raise. */
        const char *linkage = die_string(&scope, DW_AT_linkage_name);
        linkage = linkage ? linkage : die_string(&scope, DW_AT_MIPS_linkage_name);
        if (linkage && is_mangled(linkage))
            return readable_name(linkage, arena);
        name = name ? name : die_string(&scope, DW_AT_name);
        is_external |= dwarf_hasattr(&scope, DW_AT_external);
        declaration = scope;
    } while (references++ < MAX_REFERENCES && follow_reference(&scope));
    return name && !is_external && has_namespaces(&declaration) ? qualify(&declaration, name, arena)
                                                                : name;
}
