/* One unit's line number program.
 *
 * libdw is not used here because it merges all sequences into one sorted list. Code that the linker
 * dropped keeps its sequences, at address 0 and up, and they then give lines to live code. */
#pragma once

#include "lib/base/range_index.h"
#include "lib/dwarf/dwarf_data.h"

enum { MD5_SIZE = 16 };

struct line_file {
    const char *name, *path;
    uint64_t folder;
    const uint8_t *md5; /* NULL if the compiler gave none */
};

struct line_row {
    uint64_t address;
    uint32_t line;
    uint32_t file : 22, column : 10; /* a column is 0 if unknown, or too far out */
};

struct line_table {
    const char *compilation_folder;
    ARRAY(const char *) folders;
    ARRAY(struct line_file) files;
    ARRAY(struct line_row) rows;
    struct range_index sequences; /* values are the first row << 32 | the number of rows */
};

struct line_source {
    const struct dwarf_data *data, *supplement;
    uint64_t offset, code_start;
    const char *compilation_folder; /* may be NULL */
};

/* Keeps what comes before any damage. */
void line_table_init(struct line_table *table, const struct line_source *source);
void line_table_deinit(struct line_table *table);

const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

/* Where folded functions have a sequence each for one address: the row in the sequence that opens
 * soonest after a function's declaration, and in `first_of_sequence` that sequence's first. `file`
 * may be UINT64_MAX for unknown. NULL if there is none. */
const struct line_row *line_table_find_for(const struct line_table *table, uint64_t address,
                                           uint64_t file, uint64_t line,
                                           const struct line_row **first_of_sequence);
size_t line_table_count_sequences(const struct line_table *table, uint64_t address);

/* A file's whole path, without "." and ".." where they can go; NULL if there is no such file. */
const char *line_table_path(struct line_table *table, uint64_t index, struct arena *arena);
