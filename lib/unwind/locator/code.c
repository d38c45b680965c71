#include "lib/unwind/locator/code.h"

enum { MAX_PADDING = 64 };

void code_deinit(struct code *code)
{
    table_deinit(&code->instructions);
    table_deinit(&code->callees);
    arena_deinit(&code->arena);
}

const struct instruction *code_at(struct code *code, uint64_t address)
{
    struct instruction *kept = table_get(&code->instructions, address);

    if (!kept) {
        struct instruction decoded = {0};
        if (arch_code_address(code->arch, address) % code->arch->instruction_alignment ||
            !code->arch->decode(&code->reader, address, &decoded))
            decoded.size = 0;
        /* Most have one effect or none, so only those in use are kept. */
        kept = arena_copy(&code->arena, &decoded,
                          offsetof(struct instruction, effects) +
                              decoded.effect_count * sizeof(struct effect));
        if (!kept || !table_put(&code->instructions, address, kept))
            return NULL;
    }
    return kept->size ? kept : NULL;
}

const struct instruction *code_call_before(struct code *code, uint64_t return_address)
{
    const struct instruction *indirect = NULL;
    uint8_t byte;

    for (const uint8_t *size = code->arch->call_sizes; *size; size++) {
        const struct instruction *call = code_at(code, return_address - *size);
        if (!call || call->flow != FLOW_CALL || call->size != *size)
            continue;
        /* Where instructions vary in size, the tail of one can look like another. A direct call is
         * no such accident if it leads somewhere, or nothing else fits. */
        if (call->target && code->reader.read(code->reader.context, call->target, &byte, 1))
            return call;
        if (!indirect || indirect->target)
            indirect = call;
    }
    return indirect;
}

uint64_t code_skip_padding(struct code *code, uint64_t address)
{
    const struct instruction *instruction;

    for (int i = 0;
         i < MAX_PADDING && (instruction = code_at(code, address)) && instruction->padding; i++)
        address += instruction->size;
    return address;
}

bool code_is_retpoline_jump(struct code *code, uint64_t address)
{
    enum { SHORTEST_STORE = 3, LONGEST_STORE = 4 };
    const struct instruction *jump =
        code->arch->link == REGISTER_NONE ? code_at(code, address) : NULL;

    if (!jump || jump->flow != FLOW_RETURN)
        return false;
    for (unsigned size = SHORTEST_STORE; size <= LONGEST_STORE; size++) {
        const struct instruction *store = code_at(code, address - size);
        if (store && store->size == size && store->effect_count == 1 &&
            store->effects->kind == EFFECT_STORE && store->effects->from == code->arch->sp &&
            !store->effects->amount)
            return true;
    }
    return false;
}

bool code_is_in_system_call(struct code *code, uint64_t pc)
{
    /* A call that is to be restarted has had its pc moved back already, on some architectures. */
    for (uint64_t back = 0; back <= 4; back += 2) {
        const struct instruction *instruction = code_at(code, pc - back);
        if (instruction && instruction->flow == FLOW_SYSCALL &&
            (!back || instruction->size == back))
            return true;
    }
    return false;
}
