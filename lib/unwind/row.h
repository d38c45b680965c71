/* A row: how to recover the caller's registers at one pc: by CFI, .ARM.exidx or the locator. */
#pragma once

#include "lib/arch/arch.h"

enum rule_kind {
    RULE_DEFAULT, /* what the calling convention says */
    RULE_UNDEFINED,
    RULE_SAME,
    RULE_VALUE, /* base + offset */
    RULE_AT,    /* the word there */
    RULE_VALUE_EXPRESSION,
    RULE_AT_EXPRESSION,
};

/* As a rule's base; any other base is a register of the frame itself. */
enum { BASE_CFA = 0xfe };

struct rule {
    uint8_t kind, base;
    uint32_t expression_size;
    int64_t offset;
    const uint8_t *expression;
};

struct row {
    struct rule cfa;
    int64_t cfa_addend; /* added after a RULE_AT */
    struct rule return_address;
    struct rule registers[REGISTER_COUNT];
    uint64_t described; /* the registers whose rule is not the default */
    bool signal_frame;
};

static inline void row_set(struct row *row, unsigned number, struct rule rule)
{
    row->registers[number] = rule;
    row->described &= ~REGISTER_BIT(number);
    row->described |= rule.kind == RULE_DEFAULT ? 0 : REGISTER_BIT(number);
}

/* The row that holds at a function's first instruction. */
static inline struct row row_at_entry(const struct arch *arch)
{
    int64_t word_size = arch_word_size(arch);

    if (arch->link == REGISTER_NONE)
        return (struct row){.cfa = {RULE_VALUE, arch->sp, .offset = word_size},
                            .return_address = {RULE_AT, BASE_CFA, .offset = -word_size}};
    return (struct row){.cfa = {RULE_VALUE, arch->sp, .offset = arch->cfa_above_sp},
                        .return_address = {RULE_VALUE, arch->link}};
}
