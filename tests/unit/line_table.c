/* Our line tables against libdw's, on real files. */
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/dwarf/debug_info.h"
#include "tests/support/host_library.h"
#include "tests/support/loose_image.h"
#include "tests/support/unit.h"

#include <dwarf.h>
#include <fcntl.h>
#include <glob.h>

static void compare_line(struct unit *unit, Dwarf_Die *root, Dwarf_Line *line, uint64_t address)
{
    struct arena *arena = &unit->info->image->arena;
    const struct line_row *row = line_table_find(&unit->lines, address);
    int number;

    dwarf_lineno(line, &number);
    assert_non_null(row);
    assert_int_equal(row->line, number);

    /* libdw leaves a relative path relative to the compilation folder, or not, as DWARF has it. */
    const char *ours = line_table_path(&unit->lines, row->file, arena),
               *theirs = dwarf_linesrc(line, NULL, NULL);
    if (strcmp(ours, path_simplify(arena_string(arena, theirs))) != 0)
        assert_string_equal(
            ours,
            path_simplify(path_join(
                arena, dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &(Dwarf_Attribute){0})),
                theirs)));
}

/* Returns how many rows it has compared. */
static size_t compare_unit(struct image *image, Dwarf_Die *root)
{
    Dwarf_Lines *lines;
    size_t count = 0, compared = 0;

    dwarf_getsrclines(root, &lines, &count);
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr start, end;
        bool ends_sequence;
        dwarf_lineaddr(line, &start);
        dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &end);
        dwarf_lineendsequence(line, &ends_sequence);
        if (ends_sequence || start == end || dwarf_haspc(root, start) != 1)
            continue;
        struct unit *unit = debug_info_unit(image, start);
        assert_non_null(unit);
        compare_line(unit, root, line, start);
        compare_line(unit, root, line, end - 1);
        compared++;
    }
    return compared;
}

/* Returns how many rows it has compared; 0 if there is no debug information. */
static size_t compare_file(const char *path, size_t unit_stride)
{
    struct loose_image loose;
    size_t units = 0, rows = 0;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;

    loose_image_init(&loose, path, true);
    if (elf_file_section(image_debug_file(loose.image), ".debug_info")) {
        AUTO_CLOSE int fd = open(loose.image->debug->shown_path, O_RDONLY | O_CLOEXEC);
        Dwarf *oracle = dwarf_begin(fd, DWARF_C_READ);
        while (dwarf_get_units(oracle, unit, &unit, NULL, NULL, &root, NULL) == 0)
            rows += units++ % unit_stride ? 0 : compare_unit(loose.image, &root);
        dwarf_end(oracle);
    }
    loose_image_deinit(&loose);
    return rows;
}

TEST(the_fixtures)
{
    glob_t programs;

    assert_int_equal(glob("fixtures/cores/*/*", 0, NULL, &programs), 0);
    for (size_t i = 0; i < programs.gl_pathc; i++)
        if (!strstr(programs.gl_pathv[i], ".core"))
            assert_true(compare_file(programs.gl_pathv[i], 1) > 10);
    globfree(&programs);
}

TEST(the_c_library_if_its_debug_file_is_installed)
{
    if (!compare_file(host_library("libc.so.6"), 3))
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixtures),
        cmocka_unit_test(the_c_library_if_its_debug_file_is_installed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
