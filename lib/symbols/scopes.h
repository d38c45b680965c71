/* The function at an address, and the calls inlined into it there. */
#pragma once

#include "lib/symbols/debug_info.h"

enum { MAX_SCOPES = 256 };

/* Fills `scopes`, outermost first, and returns how many there are. */
size_t unit_scopes(struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_SCOPES]);

/* A function's or an inlined call's name for people; NULL if it has none. */
const char *scope_name(struct debug_info *info, Dwarf_Die scope);
