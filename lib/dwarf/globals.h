/* Variables that outlive every call: globals, statics and thread-local ones. Call these within
 * dwarf_try(). */
#pragma once

#include "lib/dwarf/location.h"

struct global_die {
    struct unit *unit;
    Dwarf_Die die;
    Dwarf_Die function; /* that it is a static of; zeroed if none */
    const char *name;   /* unqualified */
    enum global_storage {
        STORAGE_DECLARED, /* it is defined elsewhere */
        STORAGE_NONE,     /* it has been optimised out */
        STORAGE_COMPUTED, /* it is a constant, or the compiler has changed its form */
        STORAGE_STATIC,
        STORAGE_THREAD,
    } storage;
    uint64_t address; /* as linked, if it is static */
};

/* Visits those of all of the image's units, until `visit` returns false. */
void image_visit_globals(struct image *image,
                         bool (*visit)(const struct global_die *global, void *context),
                         void *context);

/* With the namespaces, classes and function around it. NULL when out of memory. */
const char *global_qualified_name(const struct global_die *global);
/* Only the file and the line are set. */
struct inquest_location global_declaration(const struct global_die *global, struct arena *arena);
