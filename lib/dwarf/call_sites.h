/* What the compiler records of each call in optimised code: DWARF 5's call sites, and the GNU forms
 * that came before them. */
#pragma once

#include "lib/dwarf/debug_info.h"

struct call_site {
    Dwarf_Die die;
    /* Of a byte within the call or jump instruction; 0 if the site has no address. */
    uint64_t address;
    bool is_tail_call;
};

/* Visits a function's call sites, those of the calls inlined into it too, until `visit` returns
 * false. Returns false if it did, or if the DIEs are nested too deeply to visit all. */
bool function_visit_call_sites(Dwarf_Die function,
                               bool (*visit)(const struct call_site *site, void *context),
                               void *context);

/* The call in `function` that returns to this link-time address. */
bool function_call_site(Dwarf_Die function, uint64_t return_address, struct call_site *site);

/* Whether the compiler says that every tail call of the function has a call site. */
bool function_lists_tail_calls(Dwarf_Die function);

/* The function that the source calls: a declaration, an abstract function, or a definition with
 * code. False for a call through a pointer. */
bool call_site_callee(struct debug_info *info, Dwarf_Die site, Dwarf_Die *callee);

/* Yields the DIE of each of the site's parameters, from a zeroed `parameter`. Its DW_AT_location
 * says where the callee finds the argument. */
bool call_site_next_parameter(Dwarf_Die site, Dwarf_Die *parameter);
