/* Functions and variables by link-time address and by name, from ELF symbols. An address is never
 * named after a symbol that merely comes before it. */
#pragma once

#include "lib/base/memo.h"
#include "lib/elf/elf_file.h"

/* From a full table if either file has one, else from the binary's dynamic one. One file may be
 * NULL. Searches by address are noted in the memo, whose arena owns the table. NULL when out of
 * memory, which the functions below accept. */
struct symbol_table *symbol_table_create(const struct elf_file *binary,
                                         const struct elf_file *debug, struct memo *memo);
/* Adds the symbols of one more file, such as MiniDebugInfo. Call it before any search. */
void symbol_table_add_file(struct symbol_table *table, const struct elf_file *file);

struct symbol {
    const char *name; /* as in the file */
    uint64_t address, size;
    bool is_global;   /* or weak */
    bool is_indirect; /* its code only chooses the function, when the program starts */
    bool is_variable;
};

bool symbol_table_find(struct symbol_table *table, uint64_t address, struct symbol *symbol);

/* A function's symbol, among others for the same code. */
struct twin_symbol {
    const char *name;
    bool is_weak;
    bool looks_like_alias; /* a second name for one function, going by how such names are made */
};

/* The symbols for the very code of the function at an address, symbol_table_find()'s first. Returns
 * how many there are, up to `room`. */
size_t symbol_table_twins(struct symbol_table *table, uint64_t address, struct twin_symbol *twins,
                          size_t room);

/* Does a function start here that only jumps elsewhere? Sets its name, and where it goes. */
bool symbol_table_find_stub(struct symbol_table *table, uint64_t address, const char **name,
                            uint64_t *target);

void symbol_table_each_named(struct symbol_table *table, const char *name,
                             void (*visit)(void *context, const struct symbol *symbol),
                             void *context);

void symbol_table_each_with_prefix(struct symbol_table *table, const char *prefix,
                                   void (*visit)(void *context, const struct symbol *symbol),
                                   void *context);

/* Visits the functions that have this very symbol, or it and a version or a compiler's suffix. */
void symbol_table_each_variant(struct symbol_table *table, const char *name,
                               void (*visit)(void *context, const struct symbol *symbol),
                               void *context);

/* Those, and in the same search the variants of __wrap_NAME. */
void symbol_table_each_variant_or_wrapper(struct symbol_table *table, const char *name,
                                          void (*visit)(void *context, const struct symbol *symbol),
                                          void *context);

/* The address of a variable in .bss with this symbol, or it and a suffix; 0 if there is none. It
 * reads few of the names, which can be many megabytes. */
uint64_t symbol_table_find_in_bss(const struct symbol_table *table, const char *name,
                                  uint64_t least_size);

/* May a variable, thread-local or not, have this name within some namespace or function? */
bool symbol_table_has_variable_like(const struct symbol_table *table, const char *name);

/* Can other modules call a function of this one by the symbol? One file may be NULL. */
bool symbol_is_exported(const struct elf_file *binary, const struct elf_file *debug,
                        const char *name);

struct jump {
    uint64_t address, size;
    uint64_t target; /* 0 if indirect */
};

/* Visits each jump that may leave the function. False unless all of its code could be read. */
bool symbol_table_each_jump_out(struct symbol_table *table, uint64_t function,
                                void (*visit)(void *context, const struct jump *jump),
                                void *context);

/* What symbols say of the function at an address. */
struct function_bounds {
    bool known;
    uint64_t start, end; /* if not known, `start` is where the previous function ends, or 0 */
    uint64_t entry; /* `start`, but for a part that was split off; 0 if that one's is unknown */
};

/* `bias` is added to the results. */
struct function_bounds symbol_table_function(struct symbol_table *table, uint64_t address,
                                             uint64_t bias);

/* Does the table name more than what is exported? */
bool symbol_table_is_full(struct symbol_table *table);
