/* Who calls whom within one image, by its DWARF and its symbols. Each answer is worked out once,
 * and kept in the name cache, so that a later run need not open the DWARF. Addresses are link-time.
 */
#pragma once

#include "lib/files/image.h"

/* A way to refer to a function. With neither `entry` nor `symbol`, it could be any. */
struct function_reference {
    uint64_t site;  /* of a call: a byte within the instruction */
    uint64_t entry; /* 0 if the linker has the choice */
    const char *symbol;
    uint64_t identity; /* tells static functions of one name apart; 0 for any other function */
    bool is_global;    /* of a definition: other modules can use it, or replace it */
};

struct references {
    uint64_t question; /* a hash of what was asked */
    const struct function_reference *items;
    size_t count;
};

/* Each of these is empty if it is unknown, or when out of memory. */

/* The function whose code holds the address, once for each of its names. */
struct references call_graph_function(struct image *image, uint64_t address);

/* The callee of the call whose last byte is at the address. */
struct references call_graph_callee(struct image *image, uint64_t address);

/* What the symbol can stand for: a function, its versions and the compiler's clones of it. One that
 * is chosen when the program starts has no entry. */
struct references call_graph_definitions(struct image *image, const char *symbol);

/* The function's tail calls. If it may have others, or nothing is known of it, there is one that
 * could lead anywhere. */
struct references call_graph_tail_calls(struct image *image, uint64_t entry);
