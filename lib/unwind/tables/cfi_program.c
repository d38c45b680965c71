/* Runs the instructions of an FDE up to an address, which gives the row for it. */
#include "lib/unwind/tables/cfi.h"

#include <dwarf.h>

enum { MAX_REMEMBERED = 32, CFA_SET_RA_STATE = 0x2b, CFA_NEGATE_RA_STATE_WITH_PC = 0x2c };

struct program {
    const struct cfi_table *table;
    const struct fde *fde;
    const struct arch *arch;
    struct bytes code; /* errors are left here */
    uint64_t location;
    struct row *row;
    struct row initial; /* as the CIE left it */
    struct row remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static void set_rule(struct program *program, uint64_t column, struct rule rule)
{
    unsigned number = arch_register(program->arch, column);

    if (column == program->fde->return_column)
        program->row->return_address = rule;
    if (number != REGISTER_NONE)
        row_set(program->row, number, rule);
}

static void restore_rule(struct program *program, uint64_t column)
{
    unsigned number = arch_register(program->arch, column);

    set_rule(program, column,
             number == REGISTER_NONE ? program->initial.return_address
                                     : program->initial.registers[number]);
}

static int64_t read_factored(struct program *program, bool is_signed)
{
    uint64_t factor = is_signed ? (uint64_t)bytes_sleb(&program->code) : bytes_uleb(&program->code);
    return (int64_t)(factor * (uint64_t)program->fde->data_alignment);
}

static uint8_t read_register(struct program *program)
{
    return (uint8_t)arch_register(program->arch, bytes_uleb(&program->code));
}

static void read_expression(struct program *program, enum rule_kind kind, struct rule *rule)
{
    uint64_t size = bytes_uleb(&program->code);

    rule->kind = (uint8_t)kind;
    rule->expression = bytes_skip(&program->code, size);
    rule->expression_size = (uint32_t)size;
}

/* An expression leaves the CFA's register and offset in place, for code that later sets only one.
 */
static void define_cfa(struct program *program, unsigned opcode)
{
    struct rule *cfa = &program->row->cfa;

    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
        opcode == DW_CFA_def_cfa_register) {
        cfa->kind = RULE_VALUE;
        cfa->base = read_register(program);
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        cfa->offset = (int64_t)bytes_uleb(&program->code);
    else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
        cfa->offset = read_factored(program, true);
    else if (opcode == DW_CFA_def_cfa_expression)
        read_expression(program, RULE_VALUE_EXPRESSION, cfa);
}

static void define_register(struct program *program, unsigned opcode)
{
    uint64_t column = bytes_uleb(&program->code);
    struct rule rule = {.kind = RULE_AT, .base = BASE_CFA};

    switch (opcode) {
    case DW_CFA_restore_extended:
        return restore_rule(program, column);
    case DW_CFA_undefined:
        rule.kind = RULE_UNDEFINED;
        break;
    case DW_CFA_same_value:
        rule.kind = RULE_SAME;
        break;
    case DW_CFA_register:
        rule = (struct rule){RULE_VALUE, read_register(program)};
        break;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        rule.offset = read_factored(program, opcode == DW_CFA_offset_extended_sf);
        break;
    case DW_CFA_GNU_negative_offset_extended:
        rule.offset = (int64_t) - (uint64_t)read_factored(program, false);
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        rule.kind = RULE_VALUE;
        rule.offset = read_factored(program, opcode == DW_CFA_val_offset_sf);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        read_expression(program,
                        opcode == DW_CFA_expression ? RULE_AT_EXPRESSION : RULE_VALUE_EXPRESSION,
                        &rule);
        break;
    default:
        return bytes_fail(&program->code);
    }
    set_rule(program, column, rule);
}

static void advance(struct program *program, uint64_t delta)
{
    program->location += delta * program->fde->code_alignment;
}

static void execute(struct program *program, unsigned opcode)
{
    struct bytes *code = &program->code;
    unsigned operand = opcode & 0x3f;

    switch (opcode & 0xc0 ? opcode & 0xc0 : opcode) {
    case DW_CFA_advance_loc:
        return advance(program, operand);
    case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
        return advance(program, bytes_unsigned(code, 1u << (opcode - DW_CFA_advance_loc1)));
    case DW_CFA_MIPS_advance_loc8:
        return advance(program, bytes_unsigned(code, 8));
    case DW_CFA_set_loc:
        program->location = cfi_read_pointer(program->table, code, program->fde->pointer_encoding);
        return;
    case DW_CFA_offset:
        return set_rule(program, operand,
                        (struct rule){RULE_AT, BASE_CFA, .offset = read_factored(program, false)});
    case DW_CFA_restore:
        return restore_rule(program, operand);
    case DW_CFA_def_cfa ... DW_CFA_def_cfa_expression:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_offset_sf:
        return define_cfa(program, opcode);
    case DW_CFA_remember_state:
        if (program->remembered_count == MAX_REMEMBERED)
            return bytes_fail(code);
        program->remembered[program->remembered_count++] = *program->row;
        return;
    case DW_CFA_restore_state:
        if (!program->remembered_count)
            return bytes_fail(code);
        *program->row = program->remembered[--program->remembered_count];
        return;
    case DW_CFA_GNU_args_size:
        return (void)bytes_uleb(code);
    /* Signatures are stripped from every return address, so whether this one has any is moot. */
    case CFA_SET_RA_STATE:
        bytes_uleb(code);
        return (void)bytes_sleb(code);
    case DW_CFA_AARCH64_negate_ra_state:
    case CFA_NEGATE_RA_STATE_WITH_PC:
    case DW_CFA_nop:
        return;
    default:
        return define_register(program, opcode);
    }
}

static bool run(struct program *program, struct bytes code, uint64_t address)
{
    program->code = code;
    while (bytes_left(&program->code) && program->location <= address)
        execute(program, bytes_u8(&program->code));
    return !program->code.failed;
}

enum inquest_step cfi_run(const struct cfi_table *table, const struct fde *fde,
                          const struct arch *arch, uint64_t address, struct row *row)
{
    /* Field by field, to leave the large stack of remembered rows untouched. */
    struct program program;

    program.table = table;
    program.fde = fde;
    program.arch = arch;
    program.location = fde->start;
    program.row = row;
    program.remembered_count = 0;
    program.initial = *row = (struct row){.signal_frame = fde->signal_frame};
    if (!run(&program, fde->initial_instructions, address))
        return INQUEST_STEP_BAD_FRAME;
    program.initial = *row;
    if (!run(&program, fde->instructions, address))
        return INQUEST_STEP_BAD_FRAME;

    /* A return address with no rule is still in its register. */
    if (row->return_address.kind == RULE_DEFAULT || row->return_address.kind == RULE_SAME)
        row->return_address =
            (struct rule){RULE_VALUE, (uint8_t)arch_register(arch, fde->return_column)};
    /* Some assemblers' CIEs leave the rule at entry unsaid. */
    if (row->cfa.kind == RULE_DEFAULT)
        row->cfa = (struct rule){RULE_VALUE, arch->sp, .offset = row->cfa.offset};
    return INQUEST_STEP_FRAME;
}
