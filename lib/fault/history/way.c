/* Which operand of a formula is to blame for its bad result. An address is a pointer plus an index:
 * if the pointer is a good one, the index is bad. */
#include "lib/fault/history/history.h"

enum { MAX_ALIGNMENT = 4096 };

/* A constant of the instruction's own, or one that has only just been put in a register. */
static bool is_literal(const struct term *term)
{
    while (term && !term->base && term->kind != TERM_LOAD && term->kind != TERM_RESULT &&
           !(term->right && !is_literal(term->right)))
        term = term->left;
    return !term;
}

/* Arithmetic that is not done on pointers. */
static bool is_index(const struct history *history, const struct term *term)
{
    for (; term; term = term_source(term))
        if (IS_AMONG(term->kind, TERM_SCALED, TERM_PRODUCT, TERM_SHIFTED_RIGHT) ||
            (term->size && term->size < history->replay.word_size) ||
            (term->kind == TERM_AND && term->amount > 0 && term->amount < NULL_REGION))
            return true;
    return false;
}

static bool is_good_pointer(const struct history *history, const struct term *term,
                            struct segment *mapping)
{
    uint64_t value;

    return !is_index(history, term) && history_value(history, term, LIKELY, &value) &&
           tracer_mapping(history->replay.tracer, value, mapping);
}

/* The pointer is to blame after all if the sum stays in its mapping, or if the index is zero. */
static void blame_index(const struct history *history, struct way *way, struct term *pointer,
                        struct term *index, struct segment mapping)
{
    uint64_t sum, added;

    if (!history_value(history, way->term, LIKELY, &sum))
        way->term = NULL;
    else if (is_literal(index) || (history_value(history, index, LIKELY, &added) && !added) ||
             (sum >= mapping.start && sum < mapping.end && !(mapping.flags & PF_W)))
        way->term = pointer;
    else
        *way = (struct way){index, ROLE_INDEX, way->has_tie};
}

static bool is_computed_from_sum(const struct term *term)
{
    for (; term && term->kind != TERM_LOAD; term = term_source(term))
        if (term->kind == TERM_SUM || term->kind == TERM_DIFFERENCE)
            return true;
    return false;
}

/* Where mappings are unknown, a pointer that is in none of them may still be good. */
static void blame_without_mappings(const struct history *history, struct way *way,
                                   struct term *index)
{
    unsigned blamed =
        way->is_past_load || way->has_tie ? BLAMED_UNKNOWN : history->request->subject.blamed;

    if (blamed == BLAMED_INDEX && !is_computed_from_sum(way->term))
        *way = (struct way){index, ROLE_INDEX};
    else if (blamed != BLAMED_POINTER)
        way->term = NULL;
}

static void step_into_sum(const struct history *history, struct way *way)
{
    struct term *sum = way->term, *left = sum->left, *right = sum->right;
    bool may_be_right = sum->kind == TERM_SUM && !is_index(history, right),
         may_be_left = !is_index(history, left);
    enum tie_break tie_break = history->request->subject.tie_break;
    struct segment mapping, other;
    uint64_t value;

    if (is_good_pointer(history, left, &mapping)) {
        if (may_be_right && is_good_pointer(history, right, &other))
            way->term = NULL;
        else
            blame_index(history, way, left, right, mapping);
        return;
    }
    if (may_be_right && is_good_pointer(history, right, &mapping))
        return blame_index(history, way, right, left, mapping);

    may_be_left &= !is_literal(left);
    may_be_right &= !is_literal(right);
    if (may_be_left && may_be_right) {
        way->has_tie = true;
        may_be_left = tie_break == TIE_LEFT;
        may_be_right = tie_break == TIE_RIGHT;
    }
    way->term = may_be_left ? left : may_be_right ? right : NULL;
    struct term *index = way->term == left ? right : left;
    if (!way->term || is_literal(index) ||
        (history_value(history, sum, LIKELY, &value) && value < NULL_REGION))
        return;
    bool is_known = history_value(history, way->term, LIKELY, &value);
    if (!history->replay.tracer->knows_all_mappings && !(is_known && value < NULL_REGION))
        blame_without_mappings(history, way, index);
    /* A pointer whose value is lost may have been good. */
    else if (!is_known)
        way->term = NULL;
}

static void step_back_from_pointer(const struct history *history, struct way *way)
{
    struct term *term = way->term;
    struct segment mapping;
    uint64_t amount = low_bytes((uint64_t)term->amount, history->replay.word_size);

    if (term->kind == TERM_SUM || term->kind == TERM_DIFFERENCE) {
        step_into_sum(history, way);
    } else if (term->kind == TERM_OFFSET && amount >= NULL_REGION &&
               amount < low_bytes(-(uint64_t)NULL_REGION, history->replay.word_size) &&
               tracer_mapping(history->replay.tracer, amount, &mapping)) {
        /* The instruction has the address of an array, and the register an index. */
        *way = (struct way){term->left, ROLE_INDEX, way->has_tie};
    } else if (term->kind == TERM_AND) {
        bool aligns = low_bytes(~amount, history->replay.word_size) < MAX_ALIGNMENT;
        way->term = aligns ? term->left : NULL;
    } else {
        /* A pointer that was truncated is bad because of that, so its source is not to blame. */
        way->term = term->size && term->size < history->replay.word_size ? NULL : term_source(term);
    }
}

void way_step_back(const struct history *history, struct way *way)
{
    struct term *term = way->term, *source = term_source(term);

    way->is_past_load |= term->kind == TERM_LOAD;
    if (term->kind == TERM_SELECTED)
        way->term = history_selected(history, term);
    else if (way->role == ROLE_POINTER)
        step_back_from_pointer(history, way);
    else if (way->role == ROLE_INDEX)
        way->term = term->kind == TERM_SCALED ? term->left : source;
    else
        way->term = source && !term_step(term, source) ? source : NULL;
    if (way->term && way->term->kind == TERM_CONSTANT)
        way->term = NULL;
}
