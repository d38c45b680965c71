/* A term is one value that the program computed, as a formula over earlier ones. Every copy is a
 * term of its own, so that the way by which a value travelled can be read back. */
#pragma once

#include "lib/fault/history/tracer.h"

enum term_kind {
    TERM_UNKNOWN,
    TERM_CONSTANT,       /* `amount` */
    TERM_ENTRY,          /* what register `amount` held when the function was called */
    TERM_STACK_ARGUMENT, /* the word that was then `amount` bytes above the caller's stack pointer
                          */
    TERM_MERGED,         /* depends on the path that was taken to a join */
    TERM_RESULT, /* in register `amount`, of a call to `right`; `left` if that was replayed */
    TERM_LOAD,   /* `size` bytes at `left`; `right` is what was put there, if that is known */
    TERM_OFFSET, /* left + amount */
    TERM_SUM,
    TERM_DIFFERENCE,
    TERM_PRODUCT,
    TERM_SCALED, /* left * amount */
    TERM_AND,    /* with `amount`, like the next two */
    TERM_OR,
    TERM_SHIFTED_RIGHT,
    TERM_EXTENDED, /* the low `size` bytes of left */
    TERM_LOW,      /* the same, with unknown bytes above */
    TERM_SELECTED, /* left or right */
};

/* The low `size` bytes of a value. */
struct fact {
    uint64_t value;
    uint8_t size;
};

/* A LIKELY fact may rest on memory that could have changed between a load and the crash. */
enum certainty { SURE, LIKELY, CERTAINTY_COUNT };

struct term {
    uint8_t kind, size;
    bool is_signed;
    bool is_stack;        /* a base that the stack pointer has had */
    bool is_contradicted; /* the core shows two values for it */
    bool is_at_risk; /* a load from a slot that an overrun of a local array could have reached */
    bool is_in_callee;
    unsigned moment; /* of the instruction that made it */
    struct term *left, *right;
    struct term *previous, *next; /* in the order in which they were made */
    int64_t amount;

    /* Two terms are equal if these are. The base is NULL for a constant. */
    struct term *base;
    int64_t offset;

    struct fact facts[CERTAINTY_COUNT]; /* only of a base */
};

static inline bool term_equal(const struct term *one, const struct term *other)
{
    return one->base == other->base && one->offset == other->offset;
}

static inline bool term_is_on_stack(const struct term *term)
{
    return term->base && term->base->is_stack;
}

/* Sets the base and the offset of a term whose formula is filled in. */
void term_simplify(struct term *term, unsigned word_size);

/* What follows from its operands' values, by its formula. */
struct fact term_compute(const struct term *term, struct fact left, struct fact right,
                         unsigned word_size);

struct fact term_fact(const struct term *term, enum certainty certainty, unsigned word_size);

/* The term that this is a copy of, but for a constant offset or its width; else NULL. */
struct term *term_source(const struct term *term);

/* What a term adds to that source. */
uint64_t term_step(const struct term *term, const struct term *source);

/* The first of its copies that has no offset from it, whatever its width. */
const struct term *term_original(const struct term *term);
