/* The raw ELF symbol tables of a program or library. */
#pragma once

#include "lib/base/error.h"
#include "lib/elf/elf_file.h"

struct symbol_source {
    const struct elf_file *file;
    struct bytes entries, names;
    size_t count;
    bool is_full; /* it has local functions, and not only what is exported */
};

struct elf_symbol {
    uint64_t value, size;
    uint32_t name;
    uint16_t section;
    uint8_t type, binding;
};

/* A full table from either file if there is one, else the binary's dynamic one. Either may be NULL.
 */
bool symbol_source_find(const struct elf_file *binary, const struct elf_file *debug,
                        struct symbol_source *source);
bool symbol_source_find_dynamic(const struct elf_file *binary, struct symbol_source *source);
/* Far quicker than a search of that table: false if the binary's hash table rules the name out. */
bool binary_may_export(const struct elf_file *binary, const char *name);
/* As quick: the link-time address of what the binary exports by that name, or 0. */
uint64_t binary_exported_address(const struct elf_file *binary, const char *name);
/* As quick: true only if the binary leaves the name to another module. `binary` may be NULL. */
bool binary_imports(const struct elf_file *binary, const char *name);

/* MiniDebugInfo: an xz-compressed ELF file, in this section of the binary, with the function
 * symbols that .dynsym lacks. NULL, with a warning, if it cannot be inflated. The arena owns it. */
const struct elf_file *mini_debug_info_open(const struct elf_file *binary,
                                            const struct elf_section *section, struct arena *arena,
                                            struct warnings *warnings);

/* Is it kept only for programs that were linked against an earlier version of the library? */
bool symbol_source_is_old_version(const struct symbol_source *source, size_t index);

static inline struct elf_symbol symbol_source_get(const struct symbol_source *source, size_t index)
{
    struct byte_format format = source->entries.format;
    bool wide = format.word_size == 8;
    const uint8_t *entry =
        source->entries.at + index * (wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    const uint8_t *kind = entry + (wide ? 4 : 12), *value = entry + format.word_size;

    return (struct elf_symbol){
        .value = bytes_decode(value, format.word_size, format),
        .size = bytes_decode(value + format.word_size, format.word_size, format),
        .name = (uint32_t)bytes_decode(entry, 4, format),
        .section = (uint16_t)bytes_decode(kind + 2, 2, format),
        .type = ELF64_ST_TYPE(*kind),
        .binding = ELF64_ST_BIND(*kind),
    };
}

static inline const char *symbol_source_name(const struct symbol_source *source,
                                             const struct elf_symbol *symbol)
{
    struct bytes name = bytes_from(source->names, symbol->name);
    return bytes_string(&name);
}
