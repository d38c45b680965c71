/* What a symbol table's searches by address and by name share. */
#pragma once

#include "lib/arch/arch.h"
#include "lib/base/range_index.h"
#include "lib/elf/symbol_source.h"
#include "lib/elf/symbol_table.h"

enum { MAX_SYMBOL_SOURCES = 2 };

struct symbol_table {
    const struct arch *arch;
    const struct elf_file *binary; /* may be NULL */
    struct symbol_source sources[MAX_SYMBOL_SOURCES];
    size_t source_count;
    struct range_buckets index; /* of the symbols of one source after the other */
    bool indexed;
    struct memo *memo; /* with its answers from an earlier run, no index need be built */
};

static inline bool is_function(const struct elf_symbol *symbol)
{
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

/* Assembly often leaves labels untyped. Those that start with $ or .L are the assembler's own. */
static inline bool is_wanted(const struct symbol_source *source, const struct elf_symbol *symbol)
{
    const struct elf_file *file = source->file;

    if (symbol->section == SHN_UNDEF ||
        (symbol->section >= SHN_LORESERVE && symbol->section != SHN_XINDEX))
        return false;
    if (symbol->type != STT_NOTYPE)
        return is_function(symbol) || symbol->type == STT_OBJECT;
    return symbol->section < file->section_count &&
           file->sections[symbol->section].flags & SHF_EXECINSTR &&
           !strchr("$.", *symbol_source_name(source, symbol));
}

static inline uint64_t address_of(const struct symbol_table *table, const struct elf_symbol *symbol)
{
    return symbol->type == STT_OBJECT ? symbol->value
                                      : arch_code_address(table->arch, symbol->value);
}

struct entry {
    struct elf_symbol symbol;
    const char *name;
    uint64_t number; /* its index * MAX_SYMBOL_SOURCES + its source */
};

struct entry symbol_table_entry(const struct symbol_table *table, uint64_t number);

/* Call it before the two below. False if there is no table. */
bool symbol_index_build(struct symbol_table *table);
/* Gives each symbol that holds the address. `walk` is from range_buckets_around(). */
bool symbol_index_next_holding(const struct symbol_table *table, uint64_t address,
                               struct bucket_walk *walk, struct entry *entry);
/* The range of the symbol that starts last, at or before the address; empty if there is none. */
struct range symbol_index_before(const struct symbol_table *table, uint64_t address);

static inline struct symbol describe(const struct symbol_table *table, const struct entry *entry)
{
    return (struct symbol){entry->name,
                           address_of(table, &entry->symbol),
                           entry->symbol.size,
                           entry->symbol.binding != STB_LOCAL,
                           entry->symbol.type == STT_GNU_IFUNC,
                           entry->symbol.type == STT_OBJECT};
}
