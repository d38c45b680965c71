/* A thrown C++ object, read through the Itanium C++ ABI's descriptions of types. */
#pragma once

#include "lib/triage/triage.h"

struct thrown_object {
    uint64_t type; /* its type_info */
    uint64_t address;
};

/* Demangled, or NULL. For what std::throw_with_nested() threw, the type that it was given. */
const char *thrown_type_name(const struct triage *triage, struct thrown_object object);
/* What its what() would return, or the string that it is. NULL unless that is sure. */
const char *thrown_text(const struct triage *triage, struct thrown_object object);
/* The address of the object that a std::nested_exception holds, or 0. */
uint64_t thrown_nested(const struct triage *triage, struct thrown_object object);
