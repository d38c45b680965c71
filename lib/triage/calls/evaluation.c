#include "lib/triage/calls/evaluation.h"

static struct term new_symbol(struct evaluation *evaluation)
{
    uint32_t symbol = ++evaluation->symbol_count;

    for (const struct term *bound = evaluation->bindings; bound && bound->symbol; bound++)
        if (bound->symbol == symbol)
            return (struct term){0, bound->offset};
    return (struct term){symbol, 0};
}

static void clobber(struct evaluation *evaluation, uint64_t registers)
{
    for (unsigned number = 0; number < DETAILED_REGISTER_COUNT; number++)
        if (registers & REGISTER_BIT(number))
            evaluation->registers[number] = new_symbol(evaluation);
}

void evaluation_init(struct evaluation *evaluation, const struct triage *triage,
                     struct stack_window trusted, const struct term *bindings)
{
    *evaluation = (struct evaluation){triage, .trusted = trusted, .bindings = bindings};
    clobber(evaluation, UINT64_MAX);
}

static struct term read_register(const struct evaluation *evaluation, unsigned number,
                                 struct term unknown)
{
    if (number == REGISTER_UNKNOWN)
        return unknown;
    return number == REGISTER_NONE ? (struct term){0} : evaluation->registers[number];
}

static struct term add(const struct evaluation *evaluation, struct term term, uint64_t amount)
{
    term.offset = (term.offset + amount) & evaluation->triage->unwinder->address_mask;
    return term;
}

static uint64_t size_of(const struct evaluation *evaluation, const struct effect *effect)
{
    return effect->is_open_ended ? UINT32_MAX : effect->size ?: evaluation->triage->word_size;
}

/* The low bytes of a value. */
static struct term narrow(const struct evaluation *evaluation, struct term value,
                          const struct effect *effect, struct term unknown)
{
    uint64_t size = size_of(evaluation, effect);
    unsigned width = 8 * (size % 8);

    if (size >= evaluation->triage->word_size)
        return value;
    if (value.symbol)
        return unknown;
    return add(evaluation, (struct term){0},
               effect->is_signed ? (uint64_t)sign_extend(value.offset, width)
                                 : value.offset & ((1ull << width) - 1));
}

static void store(struct evaluation *evaluation, struct store latest)
{
    if (evaluation->store_count < MAX_STORES)
        evaluation->stores[evaluation->store_count++] = latest;
    else
        evaluation->has_failed = true;
}

static struct term load(const struct evaluation *evaluation, struct term address, uint64_t size,
                        struct term unknown)
{
    const struct triage *triage = evaluation->triage;
    uint64_t at = address.offset, mask = triage->unwinder->address_mask;
    uint8_t bytes[8];

    if (size > triage->word_size)
        return unknown;
    for (size_t i = evaluation->store_count; i-- > 0;) {
        const struct store *earlier = &evaluation->stores[i];
        uint64_t distance = (at - earlier->address.offset) & mask;
        if (earlier->address.symbol == address.symbol &&
            (distance < earlier->size || (-distance & mask) < size))
            return !distance && earlier->size == size ? earlier->value : unknown;
    }
    bool is_trusted = at >= evaluation->trusted.start && at < evaluation->trusted.end;
    return !address.symbol && (is_trusted || !triage_is_writable(triage, at)) &&
                   memory_read(triage->modules, at, bytes, size) == size
               ? (struct term){0, bytes_decode(bytes, size, triage->snapshot->space.format)}
               : unknown;
}

/* For the effects that need plain numbers. */
static struct term calculate(const struct evaluation *evaluation, const struct effect *effect,
                             uint64_t from, uint64_t other, struct term unknown)
{
    uint64_t amount = (uint64_t)effect->amount;
    unsigned width = 8 * (unsigned)evaluation->triage->word_size, count = amount % 64;

    switch (effect->kind) {
    case EFFECT_AND:
        return (struct term){0, from & amount};
    case EFFECT_OR:
        return (struct term){0, from | amount};
    case EFFECT_SHIFT:
        return (struct term){0, from << count};
    case EFFECT_SHIFT_RIGHT:
        return (struct term){0, effect->is_signed ? (uint64_t)(sign_extend(from, width) >> count)
                                                  : from >> count};
    case EFFECT_MULTIPLY:
        return (struct term){0, from * other};
    default:
        return unknown;
    }
}

static struct term compute(const struct evaluation *evaluation, const struct effect *effect,
                           struct term from, struct term other, struct term unknown)
{
    uint64_t amount = (uint64_t)effect->amount;

    switch (effect->kind) {
    case EFFECT_SET:
        return add(evaluation, from, amount);
    case EFFECT_LOAD:
        from =
            load(evaluation, add(evaluation, from, amount), size_of(evaluation, effect), unknown);
        return narrow(evaluation, from, effect, unknown);
    case EFFECT_EXTEND:
        return narrow(evaluation, from, effect, unknown);
    case EFFECT_SET_LOW:
        return size_of(evaluation, effect) >= evaluation->triage->word_size ? from : unknown;
    case EFFECT_ADD:
        if (!from.symbol)
            return add(evaluation, other, from.offset);
        return other.symbol ? unknown : add(evaluation, from, other.offset);
    case EFFECT_SUBTRACT:
        return other.symbol ? unknown : add(evaluation, from, -other.offset);
    case EFFECT_SELECT:
        return !evaluation->choice ? unknown : evaluation->choice == CHOOSE_FIRST ? from : other;
    default:
        if (!amount && IS_AMONG(effect->kind, EFFECT_OR, EFFECT_SHIFT))
            return from;
        if (from.symbol || other.symbol)
            return unknown;
        return add(evaluation, calculate(evaluation, effect, from.offset, other.offset, unknown),
                   0);
    }
}

void evaluation_execute(struct evaluation *evaluation, const struct instruction *instruction)
{
    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++) {
        /* Taken whether they are needed or not, so that each run numbers its symbols alike. */
        struct term unknown = new_symbol(evaluation),
                    from = read_register(evaluation, effect->from, new_symbol(evaluation)),
                    other = read_register(evaluation, effect->other, new_symbol(evaluation));
        if (effect->kind == EFFECT_STORE)
            store(evaluation, (struct store){add(evaluation, from, (uint64_t)effect->amount), other,
                                             size_of(evaluation, effect)});
        else if (effect->to != REGISTER_NONE)
            evaluation->registers[effect->to] = compute(evaluation, effect, from, other, unknown);
    }
    clobber(evaluation, instruction->clobbers);
}

void evaluation_push(struct evaluation *evaluation, struct term value)
{
    struct term *sp = &evaluation->registers[evaluation->triage->unwinder->arch->sp];

    *sp = add(evaluation, *sp, -evaluation->triage->word_size);
    store(evaluation, (struct store){*sp, value, evaluation->triage->word_size});
}

void evaluation_pass_call(struct evaluation *evaluation)
{
    const struct arch *arch = evaluation->triage->unwinder->arch;

    clobber(evaluation, ~(arch->preserved | REGISTER_BIT(arch->sp) |
                          (arch->toc_register ? REGISTER_BIT(arch->toc_register) : 0)));
    evaluation->store_count = 0;
}

bool evaluation_fetch(const struct triage *triage, uint64_t address, struct instruction *out)
{
    struct code *code = &triage->unwinder->code;
    const struct instruction *decoded = code_at(code, address);

    if (decoded)
        instruction_in_detail(code->arch->detail, &code->reader, address, decoded, out);
    return decoded;
}
