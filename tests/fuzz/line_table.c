/* Input: an architecture, then .debug_line. It serves as the sections of strings too. */
#include "lib/dwarf/line_table.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    struct dwarf_data sections = {0}, absent = {0};
    struct arena arena = {0};
    struct line_table table;

    fuzz_take_arch(&input);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        sections.sections[i] = input;
    line_table_init(&table, &(struct line_source){&sections, size % 2 ? &sections : &absent,
                                                  .compilation_folder = "/build"});
    line_table_run(&table);
    ARRAY_FOR_EACH (row, &table.rows) {
        const struct line_row *found = line_table_find(&table, row->address);
        assert(!found ||
               (found >= table.rows.items && found < table.rows.items + table.rows.count));
        line_table_path(&table, row->file, &arena);
    }
    line_table_deinit(&table);
    arena_deinit(&arena);
    return 0;
}
