#include "lib/fault/history/replay.h"

enum { MAX_TERMS = 20000, MAX_STUB_LENGTH = 8 };

bool replay_init(struct replay *replay, struct tracer *tracer)
{
    *replay = (struct replay){tracer, tracer->code->arch, arch_word_size(tracer->code->arch)};
    replay->zero = replay_term(replay, (struct term){TERM_CONSTANT});
    replay->thread_pointer = replay_term(replay, (struct term){0});
    if (replay->has_failed)
        return false;
    for (unsigned number = 0; number < TRACED_REGISTER_COUNT; number++)
        replay_register(replay, number);
    replay->registers[REGISTER_THREAD] = replay->thread_pointer;
    if (replay->arch->thread_register)
        replay->registers[replay->arch->thread_register] = replay->thread_pointer;
    return true;
}

void replay_deinit(struct replay *replay)
{
    free(replay->cells.items);
    free(replay->taken.items);
    free(replay->accessed.items);
    arena_deinit(&replay->arena);
}

struct term *replay_term(struct replay *replay, struct term term)
{
    struct term *kept =
        replay->term_count++ < MAX_TERMS ? arena_copy(&replay->arena, &term, sizeof term) : NULL;

    if (!kept) {
        replay->has_failed = true;
        return replay->zero;
    }
    kept->moment = replay->moment;
    kept->previous = replay->last;
    kept->is_in_callee = replay->call_depth;
    term_simplify(kept, replay->word_size);
    *(replay->last ? &replay->last->next : &replay->first) = kept;
    return replay->last = kept;
}

struct term *replay_offset(struct replay *replay, struct term *term, int64_t offset)
{
    return replay_term(replay, (struct term){TERM_OFFSET, .left = term, .amount = offset});
}

struct term *replay_register(struct replay *replay, unsigned number)
{
    if (number == REGISTER_NONE)
        return replay->zero;
    if (number == REGISTER_UNKNOWN)
        return replay_term(replay, (struct term){0});
    if (!replay->registers[number])
        replay->registers[number] = replay_term(replay, (struct term){0});
    return replay->registers[number];
}

static struct term *scaled(struct replay *replay, struct term *term, uint64_t shift)
{
    return shift ? replay_term(replay, (struct term){TERM_SCALED, .left = term,
                                                     .amount = (int64_t)(1ull << (shift & 63))})
                 : replay_offset(replay, term, 0);
}

static struct term *extended(struct replay *replay, struct term *term, unsigned size,
                             bool is_signed)
{
    return replay_term(replay,
                       (struct term){TERM_EXTENDED, (uint8_t)size, is_signed, .left = term});
}

/* Where there is no instruction to extend an index, it is shifted to the top and part way back. */
static struct term *shifted_right(struct replay *replay, struct term *term,
                                  const struct effect *effect)
{
    const struct term *base = term->offset ? NULL : term->base;

    if (base && base->kind == TERM_SCALED && base->amount == INT64_C(1) << 32 &&
        effect->amount <= 32)
        return scaled(replay, extended(replay, base->left, 4, effect->is_signed),
                      (uint64_t)(32 - effect->amount));
    if (!effect->amount)
        return replay_offset(replay, term, 0);
    return replay_term(replay, (struct term){TERM_SHIFTED_RIGHT, .is_signed = effect->is_signed,
                                             .left = term, .amount = effect->amount});
}

static struct term *masked(struct replay *replay, struct term *term, int64_t mask)
{
    for (unsigned size = 1; size <= 8; size *= 2)
        if ((uint64_t)mask == low_bytes(UINT64_MAX, size))
            return extended(replay, term, size, false);
    return replay_term(replay, (struct term){TERM_AND, .left = term, .amount = mask});
}

static struct term *compute(struct replay *replay, const struct effect *effect, unsigned size)
{
    static const uint8_t binary[] = {[EFFECT_ADD] = TERM_SUM,
                                     [EFFECT_SUBTRACT] = TERM_DIFFERENCE,
                                     [EFFECT_MULTIPLY] = TERM_PRODUCT,
                                     [EFFECT_SELECT] = TERM_SELECTED};
    struct term *from = replay_register(replay, effect->from), *loaded;

    switch (effect->kind) {
    case EFFECT_SET:
        return replay_offset(replay, from, effect->amount);
    case EFFECT_AND:
        return masked(replay, from, effect->amount);
    case EFFECT_OR:
        return replay_term(replay, (struct term){effect->amount ? TERM_OR : TERM_OFFSET,
                                                 .left = from, .amount = effect->amount});
    case EFFECT_SHIFT:
        return scaled(replay, from, (uint64_t)effect->amount);
    case EFFECT_SHIFT_RIGHT:
        return shifted_right(replay, from, effect);
    case EFFECT_EXTEND:
        return extended(replay, from, size, effect->is_signed);
    case EFFECT_SET_LOW:
        return replay_term(replay, (struct term){TERM_LOW, (uint8_t)size, .left = from});
    case EFFECT_LOAD:
        if (!size || size > replay->word_size)
            return replay_register(replay, REGISTER_UNKNOWN);
        loaded = replay_load(replay, replay_offset(replay, from, effect->amount), size);
        return effect->is_signed ? extended(replay, loaded, size, true) : loaded;
    default:
        return replay_term(replay, (struct term){binary[effect->kind], .left = from,
                                                 .right = replay_register(replay, effect->other)});
    }
}

static void write_register(struct replay *replay, unsigned number, struct term *term)
{
    /* The register for the module's data is only ever set to what it was. */
    if (number && number == replay->arch->toc_register)
        return;
    if (number == replay->arch->sp && term->base)
        term->base->is_stack = true;
    replay->registers[number] = term;
}

static void forget_registers(struct replay *replay, uint64_t registers)
{
    for (; registers; registers &= registers - 1)
        write_register(replay, (unsigned)__builtin_ctzll(registers),
                       replay_register(replay, REGISTER_UNKNOWN));
}

static void run_effect(struct replay *replay, const struct effect *effect, bool is_predicated)
{
    unsigned size = effect_size(effect, replay->word_size);

    if ((effect->kind == EFFECT_LOAD || effect->kind == EFFECT_STORE) && size && !is_predicated &&
        !term_is_on_stack(replay_register(replay, effect->from)))
        ARRAY_PUSH(&replay->accessed,
                   replay_offset(replay, replay_register(replay, effect->from), effect->amount));
    if (effect->kind == EFFECT_STORE) {
        struct term *content = replay_register(replay, effect->other);
        replay_take_address(replay, content);
        replay_store(replay,
                     replay_offset(replay, replay_register(replay, effect->from), effect->amount),
                     size, is_predicated ? NULL : content);
    } else if (effect->kind != EFFECT_DIVIDE) {
        write_register(replay, effect->to, compute(replay, effect, size));
    }
}

static void run_effects(struct replay *replay, const struct instruction *instruction, size_t count,
                        bool is_predicated)
{
    for (unsigned number = REGISTER_SCRATCH; number <= REGISTER_TESTED; number++)
        replay->registers[number] = NULL;
    for (size_t i = 0; i < count; i++)
        run_effect(replay, &instruction->effects[i], is_predicated);
}

void replay_effects(struct replay *replay, const struct instruction *instruction, size_t count)
{
    run_effects(replay, instruction, count, false);
}

/* A PLT entry only jumps on through a slot. A function that does more first is no such thing. */
static bool may_be_in_plt(const struct replay *replay, const struct instruction *instruction,
                          uint64_t address)
{
    const struct arch *arch = replay->arch;

    for (size_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == EFFECT_STORE &&
            (!arch->toc_register || instruction->effects[i].other != arch->toc_register))
            return false;
    for (size_t i = 0; i < arch->argument_register_count; i++)
        if (instruction_writes(instruction) & REGISTER_BIT(arch->argument_registers[i]))
            return false;
    /* Thumb code first goes over to A32. */
    return instruction->flow == FLOW_NEXT ||
           (instruction->flow == FLOW_JUMP && !instruction->otherwise &&
            (!instruction->target || (arch->mode_flag && instruction->target == address + 3)));
}

struct term *replay_call_target(struct replay *replay, const struct instruction *call)
{
    struct term *before[DETAILED_REGISTER_COUNT];
    const struct instruction *instruction;
    uint64_t address = call->target;

    if (!address)
        return replay_register(replay, REGISTER_SCRATCH);
    memcpy(before, replay->registers, sizeof before);
    for (int i = 0;
         i < MAX_STUB_LENGTH && address && (instruction = tracer_detail(replay->tracer, address)) &&
         may_be_in_plt(replay, instruction, address);
         i++) {
        replay_effects(replay, instruction, instruction->effect_count);
        forget_registers(replay, instruction->clobbers);
        address =
            instruction->flow == FLOW_NEXT ? address + instruction->size : instruction->target;
    }
    struct term *target = address ? replay_offset(replay, replay->zero, (int64_t)call->target)
                                  : replay_register(replay, REGISTER_SCRATCH);
    memcpy(replay->registers, before, sizeof before);
    return target;
}

static void leave_return_address(struct replay *replay, const struct instruction *call,
                                 uint64_t next)
{
    struct term *address = replay_offset(replay, replay->zero, (int64_t)next),
                **sp = &replay->registers[replay->arch->sp];

    if (call->link != REGISTER_NONE) {
        write_register(replay, call->link, address);
    } else {
        *sp = replay_offset(replay, *sp, -(int64_t)replay->word_size);
        replay_store(replay, *sp, replay->word_size, address);
    }
}

static void run_straight_callee(struct replay *replay, uint64_t address)
{
    const struct instruction *instruction;

    replay->call_depth++;
    while (!replay->has_failed && (instruction = tracer_detail(replay->tracer, address))) {
        replay_instruction(replay, instruction, address, false);
        if (instruction->flow == FLOW_RETURN)
            break;
        address =
            instruction->flow == FLOW_JUMP ? instruction->target : address + instruction->size;
    }
    replay->call_depth--;
}

static void run_call(struct replay *replay, const struct instruction *call, uint64_t address)
{
    const struct arch *arch = replay->arch;
    uint64_t next = address + call->size;

    /* A call to the next instruction only reads the pc. */
    if (call->target == next)
        return leave_return_address(replay, call, next);

    struct call_summary summary = tracer_call_summary(replay->tracer, call->target);
    struct term *target = replay_call_target(replay, call), **sp = &replay->registers[arch->sp];
    const struct result_register *results = arch->results->integers;
    struct term *before[LENGTH(arch->results->integers)];
    for (size_t i = 0; i < LENGTH(before); i++)
        before[i] = replay->registers[results[i].number];
    if (summary.is_straight) {
        leave_return_address(replay, call, next);
        run_straight_callee(replay, call->target);
    }
    replay_enter_call(replay, summary.may_store && !summary.is_straight);
    if (!summary.is_straight)
        forget_registers(replay, summary.writes);
    if (tracer_has_odd_calls(replay->tracer))
        *sp = replay_offset(replay, *sp, callee_of(replay->tracer->code, call->target).pops);
    for (size_t i = 0; i < LENGTH(before) && results[i].name; i++) {
        struct term **held = &replay->registers[results[i].number];
        if (*held != before[i])
            *held = replay_term(
                replay, (struct term){TERM_RESULT, .left = summary.is_straight ? *held : NULL,
                                      .right = target, .amount = results[i].number});
    }
}

void replay_instruction(struct replay *replay, const struct instruction *instruction,
                        uint64_t address, bool is_predicated)
{
    struct term *before[TRACED_REGISTER_COUNT];

    memcpy(before, replay->registers, sizeof before);
    run_effects(replay, instruction, instruction->effect_count, is_predicated);
    forget_registers(replay, instruction->clobbers);
    if (instruction->flow == FLOW_CALL) {
        run_call(replay, instruction, address);
    } else if (instruction->flow == FLOW_SYSCALL) {
        replay_enter_call(replay, true);
        forget_registers(replay, REGISTER_BIT(arch_result_register(replay->arch)) |
                                     REGISTER_BIT(replay->arch->syscall_register));
    }
    if (!is_predicated)
        return;
    replay->registers[REGISTER_TESTED] = NULL;
    for (unsigned number = 0; number < REGISTER_SCRATCH; number++)
        if (replay->registers[number] != before[number])
            write_register(
                replay, number,
                replay_term(replay, (struct term){TERM_SELECTED, .left = replay->registers[number],
                                                  .right = before[number]}));
}
