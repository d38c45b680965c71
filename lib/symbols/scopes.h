/* The function at an address, and the calls inlined into it there. */
#pragma once

#include "lib/symbols/debug_info.h"

enum { MAX_SCOPES = 256 };

/* Fills `scopes`, outermost first, and returns how many there are. */
size_t unit_scopes(struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_SCOPES]);

struct scope_name {
    const char *text; /* for people; NULL if there is none */
    bool is_bare;     /* its namespace and class may have been left out, as -g1 does */
};

/* Of a function or an inlined call. */
struct scope_name scope_name(struct debug_info *info, Dwarf_Die scope);
