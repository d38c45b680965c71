/* Where Go's linker has put its tables in a program or library. Stripping leaves them all, since
 * the runtime reads them itself. Addresses are link-time ones. */
#pragma once

#include "lib/elf/elf_file.h"

/* What differs between Go releases. */
struct go_format {
    unsigned first_version, last_version; /* 19 is Go 1.19 */
    uint32_t magic;
    uint8_t function_size; /* of the fixed part of a function's record */
    uint8_t types_word;    /* in the runtime's `moduledata` */
    /* An entry of a tree of inlined calls. */
    uint8_t call_size, call_kind, call_name, call_parent;
};

struct go_module {
    unsigned version; /* 0 if Go did not link the file, or does not say which release did */
    /* NULL if that release is not supported, or its tables were not found. The rest is then 0. */
    const struct go_format *format;
    const struct elf_file *file;
    struct bytes names, units, files, pc_tables, functions, index;
    size_t function_count;
    uint8_t pc_step;      /* the unit of the pc tables */
    uint8_t wrapper_kind; /* set by go_table_open() */
    uint64_t text, function_data;
    struct go_range {
        uint64_t start, end;
    } data, bss, types;
};

/* `file` may be NULL. */
struct go_module go_module_read(const struct elf_file *file);
