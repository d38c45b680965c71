/* The arguments and locals that are in scope at an address. Call these within dwarf_try(). */
#pragma once

#include "lib/dwarf/location.h"
#include "lib/dwarf/types.h"

enum { MAX_VARIABLES = 256 };

/* variable_location() says where it is, and type_of() what it is. */
struct variable {
    const char *name; /* NULL for an argument that has none */
    Dwarf_Die die;
    bool is_argument;
};

/* Lists those of one function or inlined call, as function_scopes() gives them: arguments in the
 * order of the source, then locals, innermost block first. The address is as linked. Returns how
 * many there are, up to `room`. */
size_t scope_variables(struct unit *unit, Dwarf_Die scope, uint64_t address,
                       struct variable *variables, size_t room);

/* Visits the unit's variables that lie outside functions, in namespaces too, until `visit` returns
 * false. Those that another unit defines are among them, with no location. */
bool unit_visit_globals(struct unit *unit,
                        bool (*visit)(const struct variable *variable, void *context),
                        void *context);
