/* Turns what a symbolic run has learnt into a row. */
#include "lib/unwind/locator/machine.h"

/* From the stack pointer at a function's entry to the CFA. */
static int64_t entry_to_cfa(const struct arch *arch)
{
    return row_at_entry(arch).cfa.offset;
}

/* The register, if any, that points at a record with its own earlier value in it. */
static unsigned find_frame_pointer(const struct machine *machine, const struct arch *arch)
{
    for (const struct frame_record *record = arch->frame_records; record->pointer; record++) {
        struct value place = machine->registers[record->pointer];
        place.offset += record->previous;
        if (record->pointer != arch->sp &&
            value_equal(machine_load(machine, place), value_sum(record->pointer, 0)))
            return record->pointer;
    }
    return machine->sp_was_computed ? arch->fp : arch->sp;
}

/* Makes a rule for the sum, from a register as it is now. A frame pointer is preferred: it stays
 * right even if the stack pointer moved on some path that was not followed. */
static bool make_rule_from_registers(const struct machine *machine, const struct arch *arch,
                                     struct value sum, enum rule_kind kind, struct rule *rule)
{
    unsigned preferred[] = {find_frame_pointer(machine, arch), arch->sp};

    for (unsigned i = 0; i < 2 + REGISTER_COUNT; i++) {
        unsigned number = i < 2 ? preferred[i] : i - 2;
        if (value_is_sum(machine->registers[number], sum.base)) {
            *rule = (struct rule){(uint8_t)kind, (uint8_t)number,
                                  .offset = (int64_t)((uint64_t)sum.offset -
                                                      (uint64_t)machine->registers[number].offset)};
            return true;
        }
    }
    return false;
}

static bool find_cfa(const struct machine *machine, const struct arch *arch, struct row *row)
{
    if (make_rule_from_registers(machine, arch, value_sum(arch->sp, entry_to_cfa(arch)), RULE_VALUE,
                                 &row->cfa))
        return true;
    /* A realigned frame, or a back chain, keeps the old stack pointer in a slot. */
    for (const struct slot *slot = machine->slots; slot < machine->slots + machine->slot_count;
         slot++)
        if (value_is_sum(slot->value, arch->sp) &&
            make_rule_from_registers(machine, arch, value_sum(slot->base, slot->offset), RULE_AT,
                                     &row->cfa)) {
            row->cfa_addend =
                (int64_t)((uint64_t)entry_to_cfa(arch) - (uint64_t)slot->value.offset);
            return true;
        }
    return false;
}

/* Where the value is now that `base` had at the entry. */
static struct rule find_saved(const struct machine *machine, const struct arch *arch, unsigned base)
{
    struct value wanted = value_sum(base, 0), sp = machine->registers[arch->sp];
    struct rule rule = {RULE_UNDEFINED};

    if (base < REGISTER_COUNT && value_equal(machine->registers[base], wanted))
        return (struct rule){RULE_VALUE, (uint8_t)base};
    /* The latest first: an earlier one may be from a frame that a tail call has since undone. */
    for (size_t i = machine->slot_count; i-- > 0;) {
        const struct slot *slot = &machine->slots[i];
        bool popped =
            base == BASE_RETURN_ADDRESS && value_is_sum(sp, slot->base) && slot->offset < sp.offset;
        if (!value_equal(slot->value, wanted) || popped)
            continue;
        if (slot->base == arch->sp)
            return (struct rule){RULE_AT, BASE_CFA, .offset = slot->offset - entry_to_cfa(arch)};
        if (make_rule_from_registers(machine, arch, value_sum(slot->base, slot->offset), RULE_AT,
                                     &rule))
            return rule;
    }
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (value_equal(machine->registers[number], wanted))
            return (struct rule){RULE_VALUE, (uint8_t)number};
    return rule;
}

static void set_preserved(struct row *row, unsigned number, struct rule rule)
{
    if (!(rule.kind == RULE_VALUE && rule.base == number && !rule.offset))
        row_set(row, number, rule);
}

bool machine_row_from_entry(const struct machine *machine, const struct arch *arch, struct row *row)
{
    *row = (struct row){.return_address =
                            find_saved(machine, arch, machine_entry_return_address(arch).base)};
    if (row->return_address.kind == RULE_UNDEFINED || !find_cfa(machine, arch, row))
        return false;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (arch->preserved & REGISTER_BIT(number))
            set_preserved(row, number, find_saved(machine, arch, number));
    return true;
}

/* `cfa` is how the run would name the CFA. */
static struct rule rule_for(struct value value, struct value cfa)
{
    uint8_t kind = value.kind == VALUE_LOADED ? RULE_AT : RULE_VALUE;

    if (!value.kind || value.addend)
        return (struct rule){RULE_UNDEFINED};
    if (value.base == cfa.base && (kind == RULE_AT || value.base == BASE_ANCHOR))
        return (struct rule){kind, BASE_CFA,
                             .offset = (int64_t)((uint64_t)value.offset - (uint64_t)cfa.offset)};
    if (value.base >= REGISTER_COUNT)
        return (struct rule){RULE_UNDEFINED};
    return (struct rule){kind, (uint8_t)value.base, .offset = value.offset};
}

/* longjmp and the like take the stack pointer from an argument, and go to no caller of theirs. */
static bool points_into_frame(const struct arch *arch, unsigned base)
{
    return base == arch->sp || (base < REGISTER_COUNT && arch->preserved & REGISTER_BIT(base));
}

bool machine_row_from_return(const struct machine *machine, const struct arch *arch,
                             struct value destination, struct row *row)
{
    struct value cfa = machine->registers[arch->sp];

    if (cfa.kind != VALUE_SUM || cfa.offset != (int32_t)cfa.offset ||
        (cfa.base == arch->sp && cfa.offset < 0))
        return false;
    cfa.offset += arch->cfa_above_sp;
    *row = (struct row){.cfa = {RULE_VALUE, (uint8_t)cfa.base, .offset = cfa.offset},
                        .return_address = rule_for(destination, cfa)};
    if (cfa.base == BASE_ANCHOR) {
        if (!machine->anchor.kind || !points_into_frame(arch, machine->anchor.base))
            return false;
        row->cfa =
            (struct rule){RULE_AT, (uint8_t)machine->anchor.base, .offset = machine->anchor.offset};
        row->cfa_addend = machine->anchor.addend + cfa.offset;
    } else if (cfa.base >= REGISTER_COUNT) {
        return false;
    }
    if (row->return_address.kind == RULE_UNDEFINED ||
        (row->return_address.kind == RULE_VALUE && row->return_address.offset))
        return false;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (arch->preserved & REGISTER_BIT(number))
            set_preserved(row, number, rule_for(machine->registers[number], cfa));
    return true;
}
