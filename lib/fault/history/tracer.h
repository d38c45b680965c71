/* What all the work on one fault shares: the process's code in detail, and its memory. Nothing in
 * this folder knows of cores or debug information, and memory that is missing only costs facts. */
#pragma once

#include "lib/process/address_space.h"
#include "lib/unwind/locator/callee.h"

struct tracer {
    struct code *code; /* its reader gives all memory */
    /* Both get the reader's context. The first is false if nothing is mapped there. The second says
     * whether an exception may land in the function there. */
    bool (*find_mapping)(void *context, uint64_t address, struct segment *mapping);

    bool (*has_handlers)(void *context, uint64_t address);
    bool knows_all_mappings;

    struct arena arena;
    struct table details, call_summaries;
};

void tracer_deinit(struct tracer *tracer);

/* The instruction in detail; NULL if the bytes are missing or invalid. */
const struct instruction *tracer_detail(struct tracer *tracer, uint64_t address);

bool tracer_read(const struct tracer *tracer, uint64_t address, unsigned size, uint64_t *value);
bool tracer_mapping(const struct tracer *tracer, uint64_t address, struct segment *mapping);

static inline struct function_bounds tracer_function(const struct tracer *tracer, uint64_t address)
{
    return tracer->code->function_at(tracer->code->reader.context, address);
}

/* Does a call to `address` enter the function at `entry`? On POWER, a call from within the module
 * skips the two instructions that find the module's data. */
static inline bool tracer_enters(const struct tracer *tracer, uint64_t address, uint64_t entry)
{
    return address - entry <= (tracer->code->arch->toc_register ? 8u : 0);
}

/* Do compilers for this machine call helpers that keep no convention, such as thunks that read the
 * pc and shared prologues, or functions that pop their arguments? */
static inline bool tracer_has_odd_calls(const struct tracer *tracer)
{
    return !tracer->code->arch->argument_register_count || tracer->code->arch->toc_register;
}

/* What a register holds after some of an instruction's effects, in terms of the time before it. */
struct operand {
    uint8_t reg;    /* REGISTER_NONE for a constant; REGISTER_UNKNOWN for anything but these */
    bool is_loaded; /* the word at reg + offset, rather than that sum */
    int64_t offset;
};

struct operand tracer_operand(const struct tracer *tracer, const struct instruction *instruction,
                              size_t effect_count, unsigned reg);

/* What a call may do, from a bounded look at the callee. gcc keeps values in any register that it
 * knows a callee to leave alone. */
struct call_summary {
    uint64_t writes;  /* registers */
    bool may_store;   /* outside its own frame */
    bool is_straight; /* neither it nor its own callees branch, so it can be replayed exactly */
};

/* A target of 0 stands for any function. */
struct call_summary tracer_call_summary(struct tracer *tracer, uint64_t target);

static inline uint64_t low_bytes(uint64_t value, unsigned size)
{
    return size >= 8 ? value : value & ((1ull << 8 * size) - 1);
}
