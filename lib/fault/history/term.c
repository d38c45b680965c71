#include "lib/fault/history/term.h"

#include <sys/param.h>

static bool is_constant(const struct term *term)
{
    return term && !term->base;
}

struct fact term_fact(const struct term *term, enum certainty certainty, unsigned word_size)
{
    struct fact fact = !term        ? (struct fact){0}
                       : term->base ? term->base->facts[certainty]
                                    : (struct fact){0, (uint8_t)word_size};

    if (term)
        fact.value = low_bytes(fact.value + (uint64_t)term->offset, fact.size);
    return fact;
}

static struct fact narrowed(struct fact fact, unsigned size, bool is_signed, unsigned word_size)
{
    if (fact.size < size)
        return fact;
    return (struct fact){is_signed ? (uint64_t)sign_extend(fact.value, 8 * size)
                                   : low_bytes(fact.value, size),
                         (uint8_t)word_size};
}

static struct fact compute(const struct term *term, struct fact left, struct fact right,
                           unsigned word_size)
{
    uint64_t amount = (uint64_t)term->amount;
    uint8_t both = MIN(left.size, right.size);

    switch (term->kind) {
    case TERM_CONSTANT:
        return (struct fact){amount, (uint8_t)word_size};
    case TERM_RESULT:
        return left;
    case TERM_LOAD:
        return narrowed(right, term->size, false, word_size);
    case TERM_OFFSET:
        return (struct fact){left.value + amount, left.size};
    case TERM_SUM:
        return (struct fact){left.value + right.value, both};
    case TERM_DIFFERENCE:
        return (struct fact){left.value - right.value, both};
    case TERM_PRODUCT:
        return (struct fact){left.value * right.value, both};
    case TERM_SCALED:
        return (struct fact){left.value * amount, left.size};
    case TERM_AND:
        return (struct fact){left.value & amount, left.size};
    case TERM_OR:
        return (struct fact){left.value | amount, left.size};
    case TERM_SHIFTED_RIGHT:
        return (struct fact){
            term->is_signed ? (uint64_t)(sign_extend(left.value, 8 * word_size) >> (amount & 63))
                            : left.value >> (amount & 63),
            left.size == word_size ? left.size : 0};
    case TERM_EXTENDED:
        return narrowed(left, term->size, term->is_signed, word_size);
    case TERM_LOW:
        return (struct fact){left.value, MIN(left.size, term->size)};
    default:
        return (struct fact){0};
    }
}

struct fact term_compute(const struct term *term, struct fact left, struct fact right,
                         unsigned word_size)
{
    struct fact fact = compute(term, left, right, word_size);

    return (struct fact){low_bytes(fact.value, fact.size), fact.size};
}

struct term *term_source(const struct term *term)
{
    switch (term->kind) {
    case TERM_RESULT:
    case TERM_OFFSET:
    case TERM_EXTENDED:
    case TERM_LOW:
        return term->left;
    case TERM_LOAD:
        return term->right;
    case TERM_SUM:
        if (is_constant(term->left))
            return term->right;
        /* fall through */
    case TERM_DIFFERENCE:
        return is_constant(term->right) ? term->left : NULL;
    default:
        return NULL;
    }
}

uint64_t term_step(const struct term *term, const struct term *source)
{
    if (term->kind == TERM_SUM)
        return (uint64_t)(source == term->left ? term->right : term->left)->offset;
    if (term->kind == TERM_DIFFERENCE)
        return -(uint64_t)term->right->offset;
    return term->kind == TERM_OFFSET ? (uint64_t)term->amount : 0;
}

const struct term *term_original(const struct term *term)
{
    for (const struct term *source; (source = term_source(term)) && !term_step(term, source);)
        term = source;
    return term;
}

/* Multiplications are done by shifts and sums: x * 24 as (x + x * 2) * 8. */
static struct term *factor_of(struct term *term, uint64_t *scale)
{
    bool is_scaled = term->base && term->base->kind == TERM_SCALED && !term->offset;

    *scale = is_scaled ? (uint64_t)term->base->amount : 1;
    return is_scaled ? term->base->left : term;
}

static void become_scaled(struct term *term, struct term *factor, uint64_t scale)
{
    uint64_t inner;

    term->kind = TERM_SCALED;
    term->left = factor_of(factor, &inner);
    term->right = NULL;
    term->amount = (int64_t)(scale * inner);
}

static void rewrite(struct term *term)
{
    struct term *left = term->left, *right = term->right;
    uint64_t one, other;

    if (term->kind == TERM_SCALED) {
        become_scaled(term, left, (uint64_t)term->amount);
    } else if (term->kind == TERM_PRODUCT && (is_constant(left) || is_constant(right))) {
        become_scaled(term, is_constant(left) ? right : left,
                      (uint64_t)(is_constant(left) ? left : right)->offset);
    } else if ((term->kind == TERM_SUM || term->kind == TERM_DIFFERENCE) && left->base) {
        struct term *factor = factor_of(left, &one);
        if (term_equal(factor, factor_of(right, &other)))
            become_scaled(term, factor, term->kind == TERM_SUM ? one + other : one - other);
    }
}

/* A variable that was set to a number stays a variable, so that a[i] is not taken for a[3]. */
static bool is_small_local(const struct term *term, struct fact value)
{
    return term->kind == TERM_LOAD && term_is_on_stack(term->left) && value.size &&
           (uint32_t)value.value + 0x10000 < 0x20000;
}

void term_simplify(struct term *term, unsigned word_size)
{
    rewrite(term);

    struct term *source = term_source(term);
    struct fact none = {0};
    struct fact value = term_compute(
        term, is_constant(term->left) ? term_fact(term->left, SURE, word_size) : none,
        is_constant(term->right) ? term_fact(term->right, SURE, word_size) : none, word_size);
    bool is_local = is_small_local(term, value);
    if (value.size == word_size && !is_local) {
        term->base = NULL;
        term->offset = sign_extend(value.value, 8 * word_size);
    } else if (source && !is_local && (!term->size || term->size >= word_size)) {
        term->base = source->base;
        term->offset =
            sign_extend((uint64_t)source->offset + term_step(term, source), 8 * word_size);
    } else {
        term->base = term;
    }
}
