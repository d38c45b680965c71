#include "lib/dwarf/line_table.h"

#include "lib/base/bisect.h"
#include "lib/base/path.h"

#include <dwarf.h>
#include <limits.h>

enum { LAST_FILE = (1 << 22) - 1, LAST_COLUMN = (1 << 10) - 1 };

struct line_state {
    struct line_row row;
    size_t first; /* of the sequence's rows */
};

/* Of several rows for one address, the last describes the instruction there. A sequence's first is
 * kept too: it shows which function the sequence is of. */
static inline void add_row(struct line_table *table, const struct line_state *state,
                           struct bytes *program)
{
    struct line_row *last =
        table->rows.count > state->first + 1 ? &table->rows.items[table->rows.count - 1] : NULL;

    if (last && last->address == state->row.address)
        *last = state->row;
    else if (!ARRAY_PUSH(&table->rows, state->row))
        bytes_fail(program);
}

static void end_sequence(struct line_table *table, struct line_state *state)
{
    size_t count = table->rows.count - state->first;
    uint64_t start = count ? table->rows.items[state->first].address : 0;

    if (start && start >= table->program.code_start)
        range_index_add(&table->sequences, start, state->row.address,
                        (uint64_t)state->first << 32 | count);
    else
        table->rows.count = state->first;
    *state = (struct line_state){{.file = 1, .line = 1}, table->rows.count};
}

static void run_extended(struct line_table *table, struct bytes *program, struct line_state *state)
{
    uint64_t size = bytes_uleb(program);
    struct bytes operands = bytes_take(program, size);
    unsigned opcode = bytes_u8(&operands);

    if (opcode == DW_LNE_end_sequence)
        end_sequence(table, state);
    else if (opcode == DW_LNE_set_address)
        state->row.address = bytes_unsigned(&operands, bytes_left(&operands) == 4 ? 4 : 8);
    else if (opcode == DW_LNE_define_file)
        line_table_read_file(table, &operands);
}

static uint32_t read_up_to(struct bytes *program, uint32_t most, uint32_t otherwise)
{
    uint64_t number = bytes_uleb(program);
    return number <= most ? (uint32_t)number : otherwise;
}

static void run_standard(struct line_table *table, unsigned opcode, struct bytes *program,
                         struct line_state *state)
{
    struct line_row *row = &state->row;

    if (opcode == DW_LNS_copy)
        add_row(table, state, program);
    else if (opcode == DW_LNS_advance_pc)
        row->address += bytes_uleb(program) * table->program.instruction_size;
    else if (opcode == DW_LNS_advance_line)
        row->line += (uint32_t)bytes_sleb(program);
    else if (opcode == DW_LNS_set_file)
        row->file = read_up_to(program, LAST_FILE, LAST_FILE) & LAST_FILE;
    else if (opcode == DW_LNS_set_column)
        row->column = read_up_to(program, LAST_COLUMN, 0) & LAST_COLUMN;
    else if (opcode == DW_LNS_const_add_pc)
        row->address +=
            (uint64_t)((255u - table->program.opcode_base) / table->program.line_range) *
            table->program.instruction_size;
    else if (opcode == DW_LNS_fixed_advance_pc)
        row->address += bytes_u16(program);
    else
        for (unsigned i = 0; i < table->program.operand_counts[opcode - 1]; i++)
            bytes_uleb(program);
}

void line_table_run(struct line_table *table)
{
    struct line_state state = {{.file = 1, .line = 1}};
    struct bytes program = table->program.code;

    if (!bytes_left(&program))
        return;
    table->program.code = (struct bytes){0};
    while (bytes_left(&program)) {
        unsigned opcode = bytes_u8(&program), special = opcode - table->program.opcode_base;
        if (opcode >= table->program.opcode_base) {
            state.row.address +=
                (uint64_t)(special / table->program.line_range) * table->program.instruction_size;
            state.row.line +=
                (uint32_t)table->program.line_base + special % table->program.line_range;
            add_row(table, &state, &program);
        } else if (opcode) {
            run_standard(table, opcode, &program, &state);
        } else {
            run_extended(table, &program, &state);
        }
    }
    range_index_seal(&table->sequences);
}

void line_table_borrow(struct line_table *table, const struct line_row *rows, size_t row_count,
                       const struct range *sequences, size_t sequence_count)
{
    for (const struct range *each = sequences; each < sequences + sequence_count; each++)
        if ((uint32_t)each->value && (each->value >> 32) + (uint32_t)each->value <= row_count)
            range_index_add(&table->sequences, each->start, each->end, each->value);
    range_index_seal(&table->sequences);
    table->rows.items = (struct line_row *)rows;
    table->rows.count = row_count;
    table->program.code = (struct bytes){0};
}

void line_table_deinit(struct line_table *table)
{
    free(table->folders.items);
    free(table->files.items);
    if (table->rows.capacity)
        free(table->rows.items);
    range_index_deinit(&table->sequences);
}

static const struct line_row *first_row(const struct line_table *table,
                                        const struct range *sequence)
{
    return table->rows.items + (sequence->value >> 32);
}

static const struct line_row *row_in(const struct line_table *table, const struct range *sequence,
                                     uint64_t address)
{
    if (!sequence)
        return NULL;
    const struct line_row *rows = first_row(table, sequence);
    /* The first row is where the sequence starts, so it counts. */
    return &rows[COUNT_LEADING((uint32_t)sequence->value - 1, i, rows[i + 1].address <= address)];
}

const struct line_row *line_table_find(struct line_table *table, uint64_t address)
{
    line_table_run(table);
    return row_in(table, range_index_find(&table->sequences, address), address);
}

bool line_table_is_same_file(const struct line_table *table, uint64_t a, uint64_t b)
{
    return a < table->files.count && b < table->files.count &&
           strcmp(basename(table->files.items[a].name), basename(table->files.items[b].name)) == 0;
}

const struct line_row *line_table_find_for(struct line_table *table, uint64_t address,
                                           uint64_t file, uint64_t line,
                                           const struct line_row **first_of_sequence)
{
    line_table_run(table);
    struct range_search search = range_index_search(&table->sequences, address);
    const struct range *best = NULL;

    for (const struct range *sequence; (sequence = range_search_next(&search));) {
        const struct line_row *first = first_row(table, sequence);
        if (first->line >= line &&
            (file == UINT64_MAX || line_table_is_same_file(table, file, first->file)) &&
            (!best || first->line < (*first_of_sequence)->line)) {
            best = sequence;
            *first_of_sequence = first;
        }
    }
    return row_in(table, best, address);
}

size_t line_table_count_sequences(struct line_table *table, uint64_t address)
{
    line_table_run(table);
    struct range_search search = range_index_search(&table->sequences, address);
    size_t count = 0;

    while (range_search_next(&search))
        count++;
    return count;
}

const char *line_table_path(struct line_table *table, uint64_t index, struct arena *arena)
{
    /* Before DWARF 5, the program can add files. */
    if (index >= table->files.count)
        line_table_run(table);
    struct line_file *file = index < table->files.count ? &table->files.items[index] : NULL;

    if (!file || file->path || !*file->name)
        return file ? file->path : NULL;
    const char *folder =
        file->folder < table->folders.count ? table->folders.items[file->folder] : "";
    if (strlen(table->compilation_folder) >= PATH_MAX || strlen(folder) >= PATH_MAX ||
        strlen(file->name) >= PATH_MAX)
        return NULL;
    /* Folder 0 is the compilation folder itself, relative or not. */
    bool is_base = strcmp(folder, table->compilation_folder) == 0;
    char *path = path_join(
        arena, path_join(arena, is_base ? "" : table->compilation_folder, folder), file->name);
    return file->path = path ? path_simplify(path) : NULL;
}
