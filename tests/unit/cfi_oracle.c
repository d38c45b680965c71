/* Our rows against libdw's, at both ends of every row of every FDE in real libraries. */
#include "lib/base/cleanup.h"
#include "lib/unwind/tables/cfi.h"
#include "tests/support/host_library.h"
#include "tests/support/loose_image.h"
#include "tests/support/unit.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

static void assert_expression(const struct rule *rule, const Dwarf_Op *operations, size_t count)
{
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++) {
        assert_true(operations[i].offset < rule->expression_size);
        assert_int_equal(rule->expression[operations[i].offset], operations[i].atom);
    }
}

static void assert_same_cfa(const struct arch *arch, const struct rule *rule, Dwarf_Frame *frame)
{
    Dwarf_Op *operations;
    size_t count;

    assert_int_equal(dwarf_frame_cfa(frame, &operations, &count), 0);
    if (rule->kind == RULE_VALUE_EXPRESSION)
        return assert_expression(rule, operations, count);
    assert_int_equal(rule->kind, RULE_VALUE);
    assert_int_equal(count, 1);
    assert_int_equal(operations->atom, DW_OP_bregx);
    assert_int_equal(rule->base, arch_register(arch, operations->number));
    assert_int_equal(rule->offset, operations->number2);
}

static void assert_same_rule(const struct arch *arch, const struct rule *rule, Dwarf_Frame *frame,
                             unsigned column)
{
    Dwarf_Op room[3], *operations;
    size_t count;

    assert_int_equal(dwarf_frame_register(frame, (int)column, room, &operations, &count), 0);
    bool is_value = count && operations[count - 1].atom == DW_OP_stack_value;
    count -= is_value;
    if (rule->kind == RULE_DEFAULT) {
        /* libdw has filled in the calling convention. */
        assert_true(count == 0 || (column == arch->sp && is_value));
    } else if (rule->kind == RULE_UNDEFINED) {
        assert_true(count == 0 && operations);
    } else if (rule->kind == RULE_SAME || (rule->kind == RULE_VALUE && rule->base == column)) {
        /* Some s390x code returns through r0, which libdw takes for undefined by convention. */
        assert_true(count == 0 && (!operations || (arch == &arch_s390x && column == 0)));
    } else if (rule->kind >= RULE_VALUE_EXPRESSION) {
        assert_int_equal(is_value, rule->kind == RULE_VALUE_EXPRESSION);
        assert_expression(rule, operations + 1, count - 1);
    } else if (rule->base == BASE_CFA) {
        assert_int_equal(is_value, rule->kind == RULE_VALUE);
        assert_int_equal(operations->atom, DW_OP_call_frame_cfa);
        assert_int_equal(rule->offset, count > 1 ? operations[1].number : 0);
    } else {
        assert_int_equal(rule->kind, RULE_VALUE);
        assert_int_equal(operations->atom, DW_OP_regx);
        assert_int_equal(rule->base, arch_register(arch, operations->number));
    }
}

/* Returns where the row ends. */
static uint64_t compare_row(struct loose_image *loose, Dwarf_CFI *oracle, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    const struct arch *arch = loose->arch;
    bool signal_frame;
    Dwarf_Addr end;
    struct row row;

    assert_int_equal(cfi_row(loose->image, arch, address, &row), INQUEST_STEP_FRAME);
    assert_int_equal(dwarf_cfi_addrframe(oracle, address, &frame), 0);
    unsigned return_column = (unsigned)dwarf_frame_info(frame, NULL, &end, &signal_frame);
    assert_int_equal(row.signal_frame, signal_frame);
    assert_same_cfa(arch, &row.cfa, frame);
    assert_same_rule(arch, &row.return_address, frame, return_column);
    for (unsigned column = 0; column < arch->general_count; column++)
        assert_same_rule(arch, &row.registers[column], frame, column);
    return end;
}

static void every_row(void **state)
{
    const char *path = host_library(*state);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct loose_image loose;
    size_t rows = 0;

#ifdef __arm__
    skip(); /* these libraries have .ARM.exidx instead */
#endif
    loose_image_init(&loose, path, false);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *oracle = dwarf_getcfi_elf(elf);
    ARRAY_FOR_EACH (fde, &cfi_index(cfi_eh_frame(loose.image))->ranges)
        for (uint64_t address = fde->start; address < fde->end; rows++) {
            address = compare_row(&loose, oracle, address);
            compare_row(&loose, oracle, address - 1);
        }
    assert_true(rows > 10000);
    dwarf_cfi_end(oracle);
    elf_end(elf);
    loose_image_deinit(&loose);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"libc", every_row, .initial_state = "libc.so.6"},
        {"libstdc++", every_row, .initial_state = "libstdc++.so.6"},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
