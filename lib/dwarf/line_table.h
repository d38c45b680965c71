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

struct line_program {
    struct bytes code; /* empty once it has been run */
    uint64_t code_start;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts;
};

struct line_table {
    const char *compilation_folder;
    ARRAY(const char *) folders;
    ARRAY(struct line_file) files;
    struct line_program program;
    ARRAY(struct line_row) rows;  /* see line_table_run() */
    struct range_index sequences; /* values are the first row << 32 | the number of rows */
};

struct line_source {
    const struct dwarf_data *data, *supplement;
    uint64_t offset, code_start;
    const char *compilation_folder; /* may be NULL */
};

/* Reads the header alone, since many users of a unit want only its DIEs. */
void line_table_init(struct line_table *table, const struct line_source *source);
/* Adds a file from its entry in the form before DWARF 5. False at the end of a list. */
bool line_table_read_file(struct line_table *table, struct bytes *bytes);
/* Takes what line_table_run() has given before, in place of running it. The rows must outlive it.
 */
void line_table_borrow(struct line_table *table, const struct line_row *rows, size_t row_count,
                       const struct range *sequences, size_t sequence_count);
void line_table_deinit(struct line_table *table);

/* Fills in the rows, up to any damage, if that is not done yet. The functions below call it. */
void line_table_run(struct line_table *table);

const struct line_row *line_table_find(struct line_table *table, uint64_t address);

/* Where folded functions have a sequence each for one address: the row in the sequence that opens
 * soonest after a function's declaration, and in `first_of_sequence` that sequence's first. `file`
 * may be UINT64_MAX for unknown. NULL if there is none. */
const struct line_row *line_table_find_for(struct line_table *table, uint64_t address,
                                           uint64_t file, uint64_t line,
                                           const struct line_row **first_of_sequence);
size_t line_table_count_sequences(struct line_table *table, uint64_t address);

/* clang may list one file twice, with its folder spelt in two ways. */
bool line_table_is_same_file(const struct line_table *table, uint64_t a, uint64_t b);

/* A file's whole path, without "." and ".." where they can go; NULL if there is no such file. */
const char *line_table_path(struct line_table *table, uint64_t index, struct arena *arena);
