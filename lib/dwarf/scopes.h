/* The function at an address, and the calls inlined into it there. */
#pragma once

#include "lib/dwarf/debug_info.h"

enum { MAX_SCOPES = 256 };

/* Fills `scopes`, outermost first, and returns how many there are. */
size_t unit_scopes(struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_SCOPES]);

/* The same, for one of the functions that share the address. */
size_t function_scopes(struct unit *unit, Dwarf_Die function, uint64_t address,
                       Dwarf_Die scopes[MAX_SCOPES]);

/* A function or inlined call, then those of its own blocks that hold the address, outermost first.
 */
size_t scope_blocks(struct unit *unit, Dwarf_Die scope, uint64_t address,
                    Dwarf_Die blocks[MAX_SCOPES]);

/* The functions that claim the very range that holds the address. Returns at most `room`. */
size_t unit_functions_at(struct unit *unit, uint64_t address, Dwarf_Die *functions, size_t room);

/* Fills `unit->functions[level]`, unless that has been done. Level 0 must come first. */
void unit_index_functions(struct unit *unit, size_t level);

/* Fills `unit->loose_addresses`, once level 0 is there: those that have a row in the line table,
 * but may lie in no function. */
void unit_list_loose_addresses(struct unit *unit);

/* The definition of the function with this symbol, if it has no code of its own. */
bool unit_find_folded(struct unit *unit, const char *symbol, Dwarf_Die *function);

struct scope_name {
    const char *text; /* for people; NULL if there is none */
    bool is_bare;     /* its namespace and class may have been left out, as -g1 does */
};

/* Of a function or an inlined call. */
struct scope_name scope_name(struct debug_info *info, Dwarf_Die scope);

/* What the source says of a function. Each part may be missing. */
struct scope_declaration {
    const char *name, *linkage_name; /* the first is unqualified */
    uint64_t file, line;             /* UINT64_MAX and 0 if unknown */
};

struct scope_declaration scope_declaration(struct debug_info *info, Dwarf_Die scope);
bool scope_is_symbol(struct debug_info *info, Dwarf_Die scope, const char *symbol);
