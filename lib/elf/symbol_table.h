/* Functions and variables by link-time address and by name, from ELF symbols. An address is never
 * named after a symbol that merely comes before it. */
#pragma once

#include "lib/files/image.h"
#include "lib/unwind/locator/code.h"

struct symbol {
    const char *name; /* as in the file */
    uint64_t address, size;
};

bool symbol_table_find(struct image *image, uint64_t address, struct symbol *symbol);

/* A function's symbol, among others for the same code. */
struct twin_symbol {
    const char *name;
    bool is_weak;
    bool looks_like_alias; /* a second name for one function, going by how such names are made */
};

/* The symbols for the very code of the function at an address, symbol_table_find()'s first. Returns
 * how many there are, up to `room`. */
size_t symbol_table_twins(struct image *image, uint64_t address, struct twin_symbol *twins,
                          size_t room);

/* Does a function start here that only jumps elsewhere? Sets its name, and where it goes. */
bool symbol_table_find_stub(struct image *image, uint64_t address, const char **name,
                            uint64_t *target);

void symbol_table_each_named(struct image *image, const char *name,
                             void (*visit)(void *context, const struct symbol *symbol),
                             void *context);

/* `bias` is added to the results. */
struct function_bounds symbol_table_function(struct image *image, uint64_t address, uint64_t bias);

/* Does the image name more than what it exports? */
bool symbol_table_is_full(struct image *image);
