#include "lib/fault/history/tracer.h"

void tracer_deinit(struct tracer *tracer)
{
    table_deinit(&tracer->details);
    table_deinit(&tracer->call_summaries);
    arena_deinit(&tracer->arena);
}

const struct instruction *tracer_detail(struct tracer *tracer, uint64_t address)
{
    struct code *code = tracer->code;
    struct instruction *kept = table_get(&tracer->details, address), detail;
    const struct instruction *decoded = kept ? NULL : code_at(code, address);

    if (!decoded)
        return kept;
    instruction_in_detail(code->arch->detail, &code->reader, address, decoded, &detail);
    kept = arena_copy(&tracer->arena, &detail,
                      offsetof(struct instruction, effects) +
                          detail.effect_count * sizeof(struct effect));
    return kept && table_put(&tracer->details, address, kept) ? kept : NULL;
}

bool tracer_read(const struct tracer *tracer, uint64_t address, unsigned size, uint64_t *value)
{
    const struct code *code = tracer->code;
    uint8_t bytes[8];

    if (!size || size > sizeof bytes ||
        code->reader.read(code->reader.context, arch_data_address(code->arch, address), bytes,
                          size) != size)
        return false;
    *value = bytes_decode(bytes, size, code->arch->notes->format);
    return true;
}

bool tracer_mapping(const struct tracer *tracer, uint64_t address, struct segment *mapping)
{
    return tracer->find_mapping(tracer->code->reader.context,
                                arch_data_address(tracer->code->arch, address), mapping);
}

struct operand tracer_operand(const struct tracer *tracer, const struct instruction *instruction,
                              size_t effect_count, unsigned reg)
{
    static const struct operand unknown = {REGISTER_UNKNOWN};

    while (effect_count &&
           (reg >= REGISTER_UNKNOWN || instruction->effects[effect_count - 1].to != reg))
        effect_count--;
    if (!effect_count)
        return (struct operand){(uint8_t)reg};

    const struct effect *effect = &instruction->effects[--effect_count];
    struct operand from = tracer_operand(tracer, instruction, effect_count, effect->from), other;
    uint64_t amount = (uint64_t)effect->amount;
    if (effect->is_open_ended ||
        (effect->size && effect->size != arch_word_size(tracer->code->arch)))
        return unknown;
    if (effect->kind == EFFECT_ADD || effect->kind == EFFECT_SUBTRACT) {
        other = tracer_operand(tracer, instruction, effect_count, effect->other);
        if (other.reg != REGISTER_NONE || other.is_loaded)
            return unknown;
        amount = effect->kind == EFFECT_ADD ? (uint64_t)other.offset : -(uint64_t)other.offset;
    } else if (!IS_AMONG(effect->kind, EFFECT_SET, EFFECT_LOAD, EFFECT_EXTEND, EFFECT_SET_LOW)) {
        return unknown;
    }
    if (from.is_loaded)
        return amount || effect->kind == EFFECT_LOAD ? unknown : from;
    return (struct operand){from.reg, effect->kind == EFFECT_LOAD,
                            (int64_t)((uint64_t)from.offset + amount)};
}
