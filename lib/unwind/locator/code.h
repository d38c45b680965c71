/* A process's code, decoded once and remembered. Addresses are code pointers. */
#pragma once

#include "lib/arch/arch.h"
#include "lib/base/arena.h"
#include "lib/base/table.h"
#include "lib/elf/symbol_table.h"

struct code {
    const struct arch *arch;
    struct code_reader reader;
    /* Both get the reader's context. The second reads a pointer as the process last had it. */
    struct function_bounds (*function_at)(void *context, uint64_t address);
    bool (*read_pointer)(void *context, uint64_t address, uint64_t *pointer);

    struct arena arena;
    struct table instructions, callees;
    struct trace_pool *pool;
};

void code_deinit(struct code *code);

/* NULL if the bytes are missing or invalid. */
const struct instruction *code_at(struct code *code, uint64_t address);

/* The call that returns to the address, or NULL. */
const struct instruction *code_call_before(struct code *code, uint64_t return_address);

/* The first instruction from `address` on that is not padding. */
uint64_t code_skip_padding(struct code *code, uint64_t address);

/* Is this the return by which a retpoline jumps to the address that it has just stored? */
bool code_is_retpoline_jump(struct code *code, uint64_t address);

/* Is a thread that has stopped at this pc in a system call? */
bool code_is_in_system_call(struct code *code, uint64_t pc);
