#include "lib/triage/evaluation.h"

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
    for (unsigned number = 0; number < TRACED_REGISTER_COUNT; number++)
        if (registers & REGISTER_BIT(number))
            evaluation->registers[number] = new_symbol(evaluation);
}

void evaluation_init(struct evaluation *evaluation, const struct triage *triage,
                     struct stack_window trusted, const struct term *bindings)
{
    *evaluation = (struct evaluation){triage, .trusted = trusted, .bindings = bindings};
    clobber(evaluation, UINT64_MAX);
}

static struct term read_register(const struct evaluation *evaluation, unsigned number)
{
    return number == REGISTER_NONE ? (struct term){0} : evaluation->registers[number];
}

static struct term add(const struct evaluation *evaluation, struct term term, uint64_t amount)
{
    term.offset = (term.offset + amount) & evaluation->triage->unwinder->address_mask;
    return term;
}

struct term evaluation_address(const struct evaluation *evaluation, const struct effect *effect)
{
    return add(evaluation, read_register(evaluation, effect->from), (uint64_t)effect->amount);
}

static size_t find_stored(const struct evaluation *evaluation, struct term address)
{
    size_t i = 0;

    while (i < evaluation->stored_count && !term_equal(evaluation->stored[i].address, address))
        i++;
    return i;
}

static void store(struct evaluation *evaluation, struct term address, struct term value)
{
    size_t i = find_stored(evaluation, address);

    if (i == MAX_STORED_WORDS) {
        evaluation->has_failed = true;
        return;
    }
    evaluation->stored[i] = (struct stored_word){address, value};
    evaluation->stored_count += i == evaluation->stored_count;
}

static struct term load(const struct evaluation *evaluation, struct term address,
                        struct term unknown)
{
    const struct triage *triage = evaluation->triage;
    size_t i = find_stored(evaluation, address);
    uint64_t at = address.offset, word;

    if (i < evaluation->stored_count)
        return evaluation->stored[i].value;
    bool is_trusted = at >= evaluation->trusted.start && at < evaluation->trusted.end;
    return !address.symbol && (is_trusted || !triage_is_writable(triage, at)) &&
                   memory_word(triage->modules, at, &word)
               ? (struct term){0, word}
               : unknown;
}

static struct term compute(struct evaluation *evaluation, const struct effect *effect)
{
    /* Taken whether it is needed or not, so that each run numbers its symbols alike. */
    struct term unknown = new_symbol(evaluation), from = read_register(evaluation, effect->from),
                other = read_register(evaluation, effect->other);
    uint64_t amount = (uint64_t)effect->amount, number = from.offset;

    switch (effect->kind) {
    case EFFECT_SET:
        return add(evaluation, from, amount);
    case EFFECT_LOAD:
        return load(evaluation, add(evaluation, from, amount), unknown);
    case EFFECT_ADD:
        if (!from.symbol)
            return add(evaluation, other, number);
        return other.symbol ? unknown : add(evaluation, from, other.offset);
    case EFFECT_SUBTRACT:
        return other.symbol ? unknown : add(evaluation, from, -other.offset);
    case EFFECT_AND:
        number &= amount;
        break;
    case EFFECT_OR:
        number |= amount;
        break;
    case EFFECT_SHIFT:
        number <<= amount;
        break;
    default:
        return unknown;
    }
    if (!from.symbol)
        return add(evaluation, (struct term){0}, number);
    return !amount && effect->kind != EFFECT_AND ? from : unknown;
}

void evaluation_execute(struct evaluation *evaluation, const struct instruction *instruction)
{
    clobber(evaluation, instruction->clobbers);
    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++)
        if (effect->kind == EFFECT_STORE)
            store(evaluation, evaluation_address(evaluation, effect),
                  read_register(evaluation, effect->other));
        else
            evaluation->registers[effect->to] = compute(evaluation, effect);
}

void evaluation_push(struct evaluation *evaluation, struct term value)
{
    struct term *sp = &evaluation->registers[evaluation->triage->unwinder->arch->sp];

    *sp = add(evaluation, *sp, -evaluation->triage->word_size);
    store(evaluation, *sp, value);
}

void evaluation_pass_call(struct evaluation *evaluation)
{
    const struct arch *arch = evaluation->triage->unwinder->arch;

    clobber(evaluation, ~(arch->preserved | REGISTER_BIT(arch->sp) |
                          (arch->toc_register ? REGISTER_BIT(arch->toc_register) : 0)));
    evaluation->stored_count = 0;
}
