/* Runs a few of the program's instructions over the core's memory, to learn what they computed.
 * What cannot be known becomes a symbol, so that its copies can still be recognised. */
#pragma once

#include "lib/triage/triage.h"

enum { MAX_STORES = 64, MAX_BINDINGS = 32 };

struct term {
    uint32_t symbol; /* 0 for a plain number */
    uint64_t offset;
};

struct evaluation {
    const struct triage *triage;
    struct term registers[DETAILED_REGISTER_COUNT];
    struct store {
        struct term address, value;
        uint64_t size;
    } stores[MAX_STORES]; /* the latest last */
    size_t store_count;
    bool has_failed; /* it stored too much to follow */
    /* Which operand a conditional move takes. With neither, its result is unknown. */
    enum choice { CHOOSE_NEITHER, CHOOSE_FIRST, CHOOSE_SECOND } choice;
    /* Writable memory is read only here: elsewhere it may have changed since the code ran. */
    struct stack_window trusted;
    /* Symbols are numbered in the order in which they arise. A second run over the same code can be
     * told what some of them turned out to be. */
    uint32_t symbol_count;
    const struct term *bindings; /* each a symbol and its value; ends with a zeroed one */
};

static inline bool term_equal(struct term a, struct term b)
{
    return a.symbol == b.symbol && a.offset == b.offset;
}

/* Every register starts as a symbol of its own. `bindings` may be NULL. */
void evaluation_init(struct evaluation *evaluation, const struct triage *triage,
                     struct stack_window trusted, const struct term *bindings);
/* All that an instruction does to registers and memory, given that it is not skipped. */
void evaluation_execute(struct evaluation *evaluation, const struct instruction *instruction);
void evaluation_push(struct evaluation *evaluation, struct term value);
/* Forgets what a callee may change. */
void evaluation_pass_call(struct evaluation *evaluation);
/* The instruction in detail, as the functions above need it. False if it cannot be decoded. */
bool evaluation_fetch(const struct triage *triage, uint64_t address, struct instruction *out);
