/* Makes frames: from a thread's registers, and from a frame and a row. */
#include "lib/unwind/frame.h"

#include "lib/dwarf/expression.h"

inline void frame_set_pc(struct unwinder *unwinder, struct frame *frame, uint64_t pc,
                         bool interrupted)
{
    frame->pc = interrupted ? pc : pc & unwinder->return_address_mask;
    frame->interrupted = interrupted;
    frame->planted = frame->ends_stack = false;
    frame->other_stack_sp = 0;
    frame->site = site_at(unwinder, frame->pc, interrupted);
    frame->signal =
        frame->site->readable ? frame->site->trampoline : frame_signal_layout(unwinder, frame);
}

/* A core need not list every mapping, so a pc that is in none may still have been in code. */
static bool pc_is_in_unlisted_code(const struct unwinder *unwinder,
                                   const struct thread_note *thread, uint64_t pc)
{
    const struct snapshot *snapshot = unwinder->map->snapshot;
    bool crashed = snapshot->crashed && thread == snapshot->notes.threads;
    struct inquest_signal signal =
        signal_describe(crashed ? thread->current_signal : 0, &thread->signal);

    if (address_space_segment(unwinder->space, pc) || pc < NULL_REGION)
        return false;
    if (signal.has_address)
        return !signal_may_be_fetch_fault(&signal, pc);
    return unwinder->lacks_mappings;
}

void frame_from_thread(struct unwinder *unwinder, const struct thread_note *thread,
                       struct frame *frame)
{
    const struct arch *arch = unwinder->arch;
    uint64_t pc;

    *frame = (struct frame){.trust = INQUEST_TRUST_CONTEXT};
    frame->known =
        arch_read_registers(arch, &arch->thread_map, thread->general, frame->values, &pc);
    if (arch->more_registers)
        frame->known |= arch->more_registers(thread, frame->values);
    frame->usable = frame->known;
    frame_set_pc(unwinder, frame, pc, true);
    if (!frame->site->executable && pc_is_in_unlisted_code(unwinder, thread, pc))
        frame->site = unwinder->unlisted_code;
}

void frame_init_with_sp_fp(const struct unwinder *unwinder, struct frame *frame,
                           enum inquest_trust trust, uint64_t sp, uint64_t fp)
{
    const struct arch *arch = unwinder->arch;

    *frame = (struct frame){.trust = trust};
    frame->values[arch->sp] = sp;
    frame->values[arch->fp] = fp;
    frame->known = frame->usable = REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->fp);
}

enum inquest_step unreadable_stack(const struct unwinder *unwinder, uint64_t address)
{
    const struct segment *segment = address_space_segment(unwinder->space, address);
    bool may_be_stack = segment ? segment->flags & PF_W : unwinder->lacks_mappings;

    return may_be_stack ? INQUEST_STEP_MEMORY_MISSING : INQUEST_STEP_BAD_FRAME;
}

struct evaluation {
    struct unwinder *unwinder;
    const struct frame *frame;
    uint64_t sp, cfa;
    bool has_cfa;
    enum inquest_step failure;
};

static inline bool read_base(const struct evaluation *evaluation, unsigned base, uint64_t *value)
{
    if (base == BASE_CFA)
        *value = evaluation->cfa;
    else if (base == evaluation->unwinder->arch->sp)
        *value = evaluation->sp;
    else if (base < REGISTER_COUNT && evaluation->frame->usable & REGISTER_BIT(base))
        *value = evaluation->frame->values[base];
    else
        return false;
    return true;
}

static bool read_dwarf_register(void *context, uint64_t number, uint64_t *value)
{
    const struct evaluation *evaluation = context;
    const struct arch *arch = evaluation->unwinder->arch;

    *value = arch_code_address(arch, evaluation->frame->pc);
    return (number && number == arch->pc_number) ||
           read_base(evaluation, arch_register(arch, number), value);
}

static bool read_memory(void *context, uint64_t address, size_t size, uint64_t *value)
{
    struct evaluation *evaluation = context;
    uint8_t bytes[8];

    if (memory_read(evaluation->unwinder->map, address, bytes, size) != size) {
        evaluation->failure = unreadable_stack(evaluation->unwinder, address);
        return false;
    }
    *value = bytes_decode(bytes, size, evaluation->unwinder->space->format);
    return true;
}

static bool evaluate_expression(struct evaluation *evaluation, const struct rule *rule,
                                uint64_t *value)
{
    struct expression_context context = {evaluation,
                                         read_dwarf_register,
                                         read_memory,
                                         evaluation->frame->site->module->bias,
                                         evaluation->has_cfa ? &evaluation->cfa : NULL,
                                         .pushed = evaluation->has_cfa ? &evaluation->cfa : NULL};

    return expression_evaluate(
        bytes_over(rule->expression, rule->expression_size, evaluation->unwinder->space->format),
        &context, value);
}

static inline __attribute__((always_inline)) bool evaluate(struct evaluation *evaluation,
                                                           const struct rule *rule, uint64_t *value)
{
    struct unwinder *unwinder = evaluation->unwinder;

    if (rule->kind == RULE_VALUE || rule->kind == RULE_AT) {
        if (!read_base(evaluation, rule->base, value))
            return false;
        *value = (*value + (uint64_t)rule->offset) & unwinder->address_mask;
    } else if (rule->kind < RULE_VALUE_EXPRESSION ||
               !evaluate_expression(evaluation, rule, value)) {
        return false;
    }
    if (rule->kind == RULE_VALUE || rule->kind == RULE_VALUE_EXPRESSION ||
        address_space_word(unwinder->space, *value, value))
        return true;
    evaluation->failure = unreadable_stack(unwinder, *value);
    return false;
}

/* A frame record that may lie anywhere in its frame does not give the caller's stack pointer. But
 * the caller's frame pointer points at its own record, and the row says where that is. */
static uint64_t recover_sp(const struct unwinder *unwinder, const struct frame *frame,
                           const struct row *row)
{
    const struct arch *arch = unwinder->arch;
    const struct rule *saved = &row->registers[arch->fp];
    uint64_t estimate = frame_sp(unwinder, frame);

    if (row->cfa.kind != RULE_VALUE || row->cfa.base != arch->sp || saved->kind != RULE_AT ||
        saved->base != BASE_CFA)
        return estimate;
    uint64_t sp = frame->values[arch->fp] - (uint64_t)saved->offset - (uint64_t)row->cfa.offset;
    return sp >= estimate ? sp : estimate;
}

static void restore_registers(struct evaluation *evaluation, const struct row *row,
                              struct frame *caller)
{
    const struct frame *frame = evaluation->frame;
    const struct arch *arch = evaluation->unwinder->arch;

    /* gcc makes a string instruction of memcpy(), which would take a sixth of a deep walk's time.
     */
    memmove(caller->values, frame->values, sizeof caller->values);
    caller->known = frame->known & arch->preserved & ~row->described;
    caller->usable = frame->usable & ~row->described;
    for (uint64_t rest = row->described; rest; rest &= rest - 1) {
        unsigned number = (unsigned)__builtin_ctzll(rest);
        const struct rule *rule = &row->registers[number];
        uint64_t bit = REGISTER_BIT(number);
        if (rule->kind == RULE_SAME) {
            caller->known |= frame->known & bit;
            caller->usable |= frame->usable & bit;
        } else if (evaluate(evaluation, rule, &caller->values[number])) {
            caller->known |= bit;
            caller->usable |= bit;
        }
    }
    if (!(caller->known & row->described & REGISTER_BIT(arch->sp)) ||
        row->registers[arch->sp].kind == RULE_SAME)
        caller->values[arch->sp] = evaluation->cfa - arch->cfa_above_sp;
    caller->known |= REGISTER_BIT(arch->sp);
    caller->usable |= REGISTER_BIT(arch->sp);
}

static inline __attribute__((always_inline)) bool evaluate_cfa(struct evaluation *evaluation,
                                                               const struct row *row)
{
    const struct unwinder *unwinder = evaluation->unwinder;
    const struct frame *frame = evaluation->frame;

    evaluation->sp =
        frame->sp_estimated ? recover_sp(unwinder, frame, row) : frame_sp(unwinder, frame);
    if (!evaluate(evaluation, &row->cfa, &evaluation->cfa))
        return false;
    evaluation->cfa = (evaluation->cfa + (uint64_t)row->cfa_addend) & unwinder->address_mask;
    return evaluation->has_cfa = true;
}

bool frame_cfa(struct unwinder *unwinder, const struct frame *frame, uint64_t *cfa)
{
    struct frame sure = *frame;
    struct evaluation evaluation = {unwinder, &sure};

    /* A register that is merely usable would give a guess. */
    sure.usable = sure.known;
    for (enum row_source source = 0; source < ROW_SOURCE_COUNT; source++) {
        const struct row *row = frame_exact_row(unwinder, frame, source);
        if (!row)
            continue;
        /* An estimated stack pointer is not `known`, and would give a guess too. */
        if ((row->cfa.kind <= RULE_AT && row->cfa.base < REGISTER_COUNT &&
             !(frame->known & REGISTER_BIT(row->cfa.base))) ||
            !evaluate_cfa(&evaluation, row))
            return false;
        *cfa = evaluation.cfa;
        return true;
    }
    return false;
}

enum saved_place frame_find_saved(struct unwinder *unwinder, const struct frame *frame,
                                  unsigned dwarf_number, uint64_t *address)
{
    struct evaluation evaluation = {unwinder, frame, .sp = frame_sp(unwinder, frame),
                                    .has_cfa = true};
    /* Rows have no room for floating-point registers, so the CFI is run again with this one as
     * REGISTER_SPECIAL.
     */
    struct arch arch = *unwinder->arch;
    struct row row;

    arch.special_number = (uint16_t)dwarf_number;
    unsigned number = arch_register(&arch, dwarf_number);
    if (frame->signal || number == REGISTER_NONE ||
        site_read_row(unwinder, frame->site, &arch, ROW_CFI, &row) <= 0 || row.signal_frame)
        return SAVED_UNKNOWN;
    struct rule rule = row.registers[number];
    if (rule.kind == RULE_DEFAULT || rule.kind == RULE_SAME)
        return SAVED_UNTOUCHED;
    if (rule.kind != RULE_AT && rule.kind != RULE_AT_EXPRESSION)
        return SAVED_UNKNOWN;
    rule.kind = rule.kind == RULE_AT ? RULE_VALUE : RULE_VALUE_EXPRESSION;
    return frame_cfa(unwinder, frame, &evaluation.cfa) && evaluate(&evaluation, &rule, address)
               ? SAVED_IN_MEMORY
               : SAVED_UNKNOWN;
}

enum inquest_step frame_apply_row(struct unwinder *unwinder, const struct frame *frame,
                                  const struct row *row, struct frame *caller)
{
    const struct arch *arch = unwinder->arch;
    struct evaluation evaluation = {unwinder, frame, .failure = INQUEST_STEP_BAD_FRAME};
    uint64_t pc;

    if (row->return_address.kind == RULE_UNDEFINED)
        return INQUEST_STEP_OUTERMOST;
    if (!evaluate_cfa(&evaluation, row) || !evaluate(&evaluation, &row->return_address, &pc))
        return evaluation.failure;

    restore_registers(&evaluation, row, caller);
    /* The call overwrote the caller's link register: using it again would loop. */
    if (!row->signal_frame && arch->link != REGISTER_NONE && caller->values[arch->link] == pc) {
        caller->known &= ~REGISTER_BIT(arch->link);
        caller->usable &= ~REGISTER_BIT(arch->link);
    }
    caller->sp_estimated = false;
    frame_set_pc(unwinder, caller, pc, row->signal_frame);
    return INQUEST_STEP_FRAME;
}
