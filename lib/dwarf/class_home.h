/* Guesses which units define a C++ class, so that most searches for one need not read every unit.
 * Compilers describe a class beside its virtual table or its constructors. */
#pragma once

#include "lib/dwarf/debug_info.h"

enum { MAX_CLASS_HOMES = 4 };

/* The units that hold the code of its constructors and its destructor. Returns how many there are:
 * none for a template's instance, or any other name that is not a plain "ns::Class". */
size_t class_homes(struct debug_info *info, const char *name, struct unit *homes[MAX_CLASS_HOMES]);
