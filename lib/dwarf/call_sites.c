#include "lib/dwarf/call_sites.h"

#include "lib/dwarf/reference.h"

static bool die_address(Dwarf_Die *die, unsigned attribute, uint64_t *address)
{
    Dwarf_Attribute found;
    return dwarf_formaddr(dwarf_attr(die, attribute, &found), address) == 0;
}

/* gcc gives the address after a tail call's jump, as if it returned. clang gives the jump's own. */
static struct call_site read_call_site(Dwarf_Die *die)
{
    struct call_site site = {*die, .is_tail_call = die_has(die, DW_AT_call_tail_call) ||
                                                   die_has(die, DW_AT_GNU_tail_call)};
    uint64_t after;

    if (!die_address(die, DW_AT_call_pc, &site.address) || !site.is_tail_call)
        site.address = (die_address(die, DW_AT_call_return_pc, &after) ||
                        die_address(die, DW_AT_low_pc, &after)) &&
                               after
                           ? after - 1
                           : 0;
    return site;
}

static bool visit_sites(Dwarf_Die *parent, int depth,
                        bool (*visit)(const struct call_site *site, void *context), void *context)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
            struct call_site site = read_call_site(&die);
            if (!visit(&site, context))
                return false;
        } else if ((tag_is_block(tag) || tag == DW_TAG_inlined_subroutine) &&
                   (depth == MAX_DIE_NESTING || !visit_sites(&die, depth + 1, visit, context))) {
            return false;
        }
    }
    return true;
}

bool function_visit_call_sites(Dwarf_Die function,
                               bool (*visit)(const struct call_site *site, void *context),
                               void *context)
{
    return visit_sites(&function, 0, visit, context);
}

static bool pass_other_site(const struct call_site *site, void *context)
{
    struct call_site *wanted = context;

    if (site->is_tail_call || site->address != wanted->address)
        return true;
    *wanted = *site;
    return false;
}

bool function_call_site(Dwarf_Die function, uint64_t return_address, struct call_site *site)
{
    *site = (struct call_site){.address = return_address - 1};
    function_visit_call_sites(function, pass_other_site, site);
    return site->die.addr;
}

bool function_lists_tail_calls(Dwarf_Die function)
{
    static const unsigned promises[] = {
        DW_AT_call_all_calls,     DW_AT_call_all_tail_calls,     DW_AT_call_all_source_calls,
        DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites, DW_AT_GNU_all_source_call_sites,
    };

    for (size_t i = 0; i < LENGTH(promises); i++)
        if (die_has(&function, promises[i]))
            return true;
    return false;
}

bool call_site_callee(struct debug_info *info, Dwarf_Die site, Dwarf_Die *callee)
{
    return die_follow(info, &site, DW_AT_call_origin, callee) ||
           die_follow(info, &site, DW_AT_abstract_origin, callee);
}

bool call_site_next_parameter(Dwarf_Die site, Dwarf_Die *parameter)
{
    while ((parameter->addr ? dwarf_siblingof(parameter, parameter)
                            : dwarf_child(&site, parameter)) == 0)
        if (dwarf_tag(parameter) == DW_TAG_call_site_parameter ||
            dwarf_tag(parameter) == DW_TAG_GNU_call_site_parameter)
            return true;
    return false;
}
