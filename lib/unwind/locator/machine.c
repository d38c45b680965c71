#include "lib/unwind/locator/machine.h"

static const struct value unknown = {VALUE_UNKNOWN};

struct value machine_entry_return_address(const struct arch *arch)
{
    return value_sum(arch->link == REGISTER_NONE ? BASE_RETURN_ADDRESS : arch->link, 0);
}

void machine_init(struct machine *machine, const struct arch *arch, bool at_entry)
{
    *machine = (struct machine){0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        machine->registers[number] = value_sum(number, 0);
    if (at_entry && arch->link == REGISTER_NONE)
        machine->slots[machine->slot_count++] =
            (struct slot){.base = arch->sp, .value = machine_entry_return_address(arch)};
}

static struct value read_register(const struct machine *machine, unsigned number)
{
    return number == REGISTER_NONE ? value_sum(BASE_CONSTANT, 0) : machine->registers[number];
}

/* The stack pointer always gets a name, so that what is pushed afterwards can be found again. */
static void write_register(struct machine *machine, const struct arch *arch, unsigned number,
                           struct value value, uint64_t address)
{
    if (number == arch->sp && value.kind == VALUE_LOADED && !machine->anchor.kind) {
        machine->anchor = value;
        value = value_sum(BASE_ANCHOR, 0);
    } else if (number == arch->sp && value.kind != VALUE_SUM) {
        machine->sp_was_computed = true;
        value = value_sum(BASE_FRESH + (unsigned)address % (UINT16_MAX - BASE_FRESH), 0);
    }
    machine->registers[number] = value;
}

void machine_clobber(struct machine *machine, const struct arch *arch, uint64_t registers,
                     uint64_t address)
{
    for (; registers; registers &= registers - 1)
        write_register(machine, arch, (unsigned)__builtin_ctzll(registers), unknown, address);
}

static struct value add(const struct arch *arch, struct value value, uint64_t amount)
{
    unsigned width = 8 * arch_word_size(arch);

    if (value.kind == VALUE_SUM)
        value.offset = sign_extend((uint64_t)value.offset + amount, width);
    else if (value.kind == VALUE_LOADED &&
             __builtin_add_overflow(value.addend, sign_extend(amount, width), &value.addend))
        return unknown;
    return value;
}

static size_t find_slot(const struct machine *machine, struct value address)
{
    size_t i = 0;

    while (i < machine->slot_count &&
           !(machine->slots[i].base == address.base && machine->slots[i].offset == address.offset))
        i++;
    return i;
}

struct value machine_load(const struct machine *machine, struct value address)
{
    if (address.kind != VALUE_SUM)
        return unknown;
    size_t i = find_slot(machine, address);
    if (i < machine->slot_count)
        return machine->slots[i].value;
    address.kind = VALUE_LOADED;
    return address;
}

/* A register's first value, a pointer into the stack, or a value that was restored from the stack
 * and that the function jumped to in a tail call is saving again. */
static bool is_worth_keeping(const struct arch *arch, struct value value)
{
    if (value.kind == VALUE_LOADED)
        return value.base == BASE_ANCHOR || value.base == arch->sp || value.base == arch->fp;
    return value.kind == VALUE_SUM && value.base <= BASE_ANCHOR &&
           (value.base == arch->sp || value.base == BASE_ANCHOR || !value.offset);
}

static void store(struct machine *machine, const struct arch *arch, struct value address,
                  struct value value)
{
    if (address.kind != VALUE_SUM || address.offset != (int32_t)address.offset)
        return;
    size_t i = find_slot(machine, address);

    if (is_worth_keeping(arch, value) && i < MAX_SLOTS) {
        machine->slots[i] = (struct slot){address.base, (int32_t)address.offset, value};
        if (i == machine->slot_count)
            machine->slot_count++;
    } else if (i < machine->slot_count) {
        memmove(&machine->slots[i], &machine->slots[i + 1],
                (--machine->slot_count - i) * sizeof(struct slot));
    }
}

static struct value compute(const struct machine *machine, const struct arch *arch,
                            const struct effect *effect)
{
    struct value from = read_register(machine, effect->from),
                 other = read_register(machine, effect->other);
    bool from_constant = value_is_sum(from, BASE_CONSTANT),
         other_constant = value_is_sum(other, BASE_CONSTANT);
    uint64_t amount = (uint64_t)effect->amount, number = (uint64_t)from.offset;

    switch (effect->kind) {
    case EFFECT_SET:
        return add(arch, from, amount);
    case EFFECT_LOAD:
        return machine_load(machine, add(arch, from, amount));
    case EFFECT_ADD:
        if (from_constant)
            return add(arch, other, number);
        return other_constant ? add(arch, from, (uint64_t)other.offset) : unknown;
    case EFFECT_SUBTRACT:
        return other_constant ? add(arch, from, -(uint64_t)other.offset) : unknown;
    case EFFECT_AND:
        number &= amount;
        break;
    case EFFECT_OR:
        number |= amount;
        break;
    default:
        number <<= amount;
    }
    if (from_constant)
        return add(arch, value_sum(BASE_CONSTANT, 0), number);
    return !amount && effect->kind != EFFECT_AND ? from : unknown;
}

void machine_apply(struct machine *machine, const struct arch *arch, const struct effect *effect,
                   uint64_t address)
{
    if (effect->kind == EFFECT_STORE) {
        store(machine, arch,
              add(arch, read_register(machine, effect->from), (uint64_t)effect->amount),
              read_register(machine, effect->other));
        return;
    }
    machine->sp_was_computed |= effect->to == arch->sp && effect->from != arch->sp;
    write_register(machine, arch, effect->to, compute(machine, arch, effect), address);
}

void machine_execute(struct machine *machine, const struct arch *arch,
                     const struct instruction *instruction, uint64_t address)
{
    machine_clobber(machine, arch, instruction->clobbers, address);
    for (size_t i = 0; i < instruction->effect_count; i++)
        machine_apply(machine, arch, &instruction->effects[i], address);
}

void machine_enter_call(struct machine *machine, const struct arch *arch,
                        const struct instruction *call, uint64_t next)
{
    struct value *sp = &machine->registers[arch->sp];

    if (call->link != REGISTER_NONE) {
        machine->registers[call->link] = add(arch, value_sum(BASE_CONSTANT, 0), next);
    } else {
        *sp = add(arch, *sp, -(uint64_t)arch_word_size(arch));
        store(machine, arch, *sp, unknown);
    }
}

void machine_leave_call(struct machine *machine, const struct arch *arch)
{
    uint64_t kept = arch->preserved | REGISTER_BIT(arch->sp);
    machine_clobber(machine, arch, REGISTER_BITS(0, TRACED_REGISTER_COUNT - 1) & ~kept, 0);
}

static bool merge_value(struct value *into, struct value other)
{
    if (!into->kind || value_equal(*into, other))
        return false;
    *into = unknown;
    return true;
}

bool machine_merge(struct machine *into, const struct machine *other)
{
    bool changed = merge_value(&into->anchor, other->anchor);
    uint8_t kept = 0;

    for (size_t i = 0; i < TRACED_REGISTER_COUNT; i++)
        changed |= merge_value(&into->registers[i], other->registers[i]);
    for (size_t i = 0; i < into->slot_count; i++) {
        struct slot slot = into->slots[i];
        if (value_equal(machine_load(other, value_sum(slot.base, slot.offset)), slot.value))
            into->slots[kept++] = slot;
    }
    changed |= kept != into->slot_count;
    into->slot_count = kept;
    into->sp_was_computed |= other->sp_was_computed;
    return changed;
}
