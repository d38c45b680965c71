/* Gives terms their values. The core shows some at the last moment; each formula then gives its
 * result from its operands, or an operand from its result. Where two ways give different values,
 * the history cannot be what happened. */
#include "lib/fault/history/history.h"

#include <sys/param.h>

enum { MAX_ROUNDS = 12, FIRST_PAGE = 4096 };

struct solver {
    struct history *history;
    enum certainty certainty;
    unsigned word_size, contradictions;
    bool has_learnt;
};

static struct fact fact_of(const struct solver *solver, const struct term *term)
{
    return term_fact(term, solver->certainty, solver->word_size);
}

/* False if the term is known to be something else. */
static bool learn(struct solver *solver, const struct term *term, struct fact fact)
{
    if (!fact.size)
        return true;

    struct fact known = fact_of(solver, term);
    if (facts_differ(known, fact)) {
        solver->contradictions++;
        return false;
    }
    if (fact.size > known.size) {
        term->base->facts[solver->certainty] =
            (struct fact){low_bytes(fact.value - (uint64_t)term->offset, fact.size), fact.size};
        solver->has_learnt = true;
    }
    return true;
}

static void insist(struct solver *solver, struct term *term, struct fact fact)
{
    if (!learn(solver, term, fact) && solver->certainty == SURE)
        (term->base ? term->base : term)->is_contradicted = true;
}

static struct fact lowest(struct fact fact, unsigned size)
{
    return (struct fact){low_bytes(fact.value, MIN(fact.size, size)),
                         (uint8_t)MIN(fact.size, size)};
}

struct term *history_selected(const struct history *history, const struct term *term)
{
    struct fact value = history_fact(history, term, SURE);
    bool is_not_left = facts_differ(value, history_fact(history, term->left, SURE));
    bool is_not_right = facts_differ(value, history_fact(history, term->right, SURE));

    if (term_equal(term->left, term->right))
        return term->left;
    return is_not_left == is_not_right ? NULL : is_not_left ? term->right : term->left;
}

static void solve_operands(struct solver *solver, struct term *term)
{
    struct fact result = fact_of(solver, term), left = fact_of(solver, term->left),
                right = fact_of(solver, term->right);
    uint8_t with_left = MIN(result.size, left.size), with_right = MIN(result.size, right.size);
    uint64_t scale = (uint64_t)term->amount;
    struct term *selected;

    switch (result.size ? term->kind : TERM_UNKNOWN) {
    case TERM_LOAD:
    case TERM_EXTENDED:
    case TERM_LOW:
        if (term_source(term))
            insist(solver, term_source(term), lowest(result, term->size));
        break;
    case TERM_SUM:
        insist(solver, term->left, (struct fact){result.value - right.value, with_right});
        insist(solver, term->right, (struct fact){result.value - left.value, with_left});
        break;
    case TERM_DIFFERENCE:
        insist(solver, term->left, (struct fact){result.value + right.value, with_right});
        insist(solver, term->right, (struct fact){left.value - result.value, with_left});
        break;
    case TERM_SCALED: /* the top byte has been shifted out */
        if (scale && scale <= 256 && !(scale & (scale - 1)))
            insist(solver, term->left,
                   (struct fact){result.value / scale, (uint8_t)(result.size - 1)});
        break;
    case TERM_SELECTED:
        if ((selected = history_selected(solver->history, term)))
            insist(solver, selected, result);
        break;
    default:
        break;
    }
}

static bool read_now(const struct history *history, const struct term *address, unsigned size,
                     enum certainty certainty, struct fact *fact)
{
    uint64_t place;

    fact->size = (uint8_t)size;
    return history_value(history, address, certainty, &place) &&
           tracer_read(history->replay.tracer, place, size, &fact->value);
}

/* Another thread may have changed the heap, so that casts no doubt on a term's formula. */
static void solve_cells(struct solver *solver)
{
    const struct history *history = solver->history;
    const struct term *sp = history_last(history)->registers[history->replay.arch->sp];
    struct fact fact;

    ARRAY_FOR_EACH (cell, &history->replay.cells) {
        bool is_intact = cell->until == STILL_HELD && !cell->is_lent &&
                         (solver->word_size == 8 || cell->address->base != sp->base ||
                          cell->address->offset >= sp->offset);
        bool is_wanted = solver->certainty == SURE ? is_intact
                                                   : cell->content->kind == TERM_LOAD &&
                                                         cell->content->left == cell->address &&
                                                         !fact_of(solver, cell->content).size &&
                                                         !term_is_on_stack(cell->address);
        if (is_wanted && read_now(history, cell->address, cell->size, solver->certainty, &fact))
            (term_is_on_stack(cell->address) ? insist(solver, cell->content, fact)
                                             : (void)learn(solver, cell->content, fact));
    }
}

/* A load from one of two places was from the only one that has its value. */
static void solve_selected_place(struct solver *solver, const struct cell *cell)
{
    const struct term *select = cell->address->base;
    struct fact content = fact_of(solver, cell->content), places[2];
    bool is_ruled_out[2];

    for (int side = 0; side < 2; side++) {
        struct fact now = {.size = (uint8_t)cell->size};
        places[side] = fact_of(solver, side ? select->right : select->left);
        is_ruled_out[side] = places[side].size == solver->word_size &&
                             tracer_read(solver->history->replay.tracer,
                                         places[side].value + (uint64_t)cell->address->offset,
                                         cell->size, &now.value) &&
                             facts_differ(now, content);
    }
    if (is_ruled_out[0] != is_ruled_out[1])
        learn(solver, select, places[is_ruled_out[0]]);
}

static void solve_selected_places(struct solver *solver)
{
    ARRAY_FOR_EACH (cell, &solver->history->replay.cells)
        if (cell->until == STILL_HELD && cell->address->base &&
            cell->address->base->kind == TERM_SELECTED && !fact_of(solver, cell->address).size)
            solve_selected_place(solver, cell);
}

static void solve_conditions(struct solver *solver)
{
    const struct history *history = solver->history;
    struct fact zero = {0, (uint8_t)solver->word_size};

    for (const struct moment *moment = history->moments; moment < history_last(history); moment++) {
        if (!moment->tested || moment->way == WAY_UNKNOWN)
            continue;
        struct fact tested = fact_of(solver, moment->tested);
        bool when_zero =
            tracer_detail(history->replay.tracer, moment->node->address)->when == WHEN_ZERO;
        if (when_zero == (moment->way == WAY_TAKEN))
            learn(solver, moment->tested, zero);
        else
            solver->contradictions += tested.size == zero.size && !tested.value;
    }
}

/* An access that has been made was not through a null pointer. Nor was it where nothing is mapped,
 * unless some call since has unmapped that. */
static void check_accesses(struct solver *solver)
{
    const struct history *history = solver->history;
    const struct replay *replay = &history->replay;
    struct segment mapping;
    uint64_t address;

    ARRAY_FOR_EACH (term, &replay->accessed)
        solver->contradictions +=
            history_value(history, *term, SURE, &address) &&
            (low_bytes(address + FIRST_PAGE, solver->word_size) < 2 * (uint64_t)FIRST_PAGE ||
             ((*term)->moment >= replay->calls_end && replay->tracer->knows_all_mappings &&
              !tracer_mapping(replay->tracer, address, &mapping)));
}

static void solve_round(struct solver *solver)
{
    struct history *history = solver->history;
    const struct history_request *request = history->request;

    solver->contradictions = 0;
    solver->has_learnt = false;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        insist(solver, history_last(history)->registers[number], request->registers[number]);
    learn(solver, history->replay.thread_pointer, request->thread_pointer);
    insist(solver, history->subject, request->subject.value);
    solve_conditions(solver);
    for (struct term *term = history->replay.last; term; term = term->previous)
        if (term->base == term && term->left)
            solve_operands(solver, term);
    solve_selected_places(solver);
    solve_cells(solver);
    for (struct term *term = history->replay.first; term; term = term->next)
        if (term->base == term && term->left)
            insist(solver, term,
                   term_compute(term, fact_of(solver, term->left), fact_of(solver, term->right),
                                solver->word_size));
}

static void solve(struct solver *solver)
{
    solver->has_learnt = true;
    for (int round = 0; round < MAX_ROUNDS && solver->has_learnt; round++)
        solve_round(solver);
}

void history_solve(struct history *history)
{
    struct solver solver = {history, SURE, history->replay.word_size};

    solve(&solver);
    check_accesses(&solver);
    history->contradictions = solver.contradictions;
    for (struct term *term = history->replay.first; term; term = term->next)
        term->facts[LIKELY] = term->facts[SURE];
    solver.certainty = LIKELY;
    solver.has_learnt = false;
    solve_cells(&solver);
    if (solver.has_learnt)
        solve(&solver);
}

enum holding history_load_holds(const struct history *history, const struct term *load)
{
    struct fact then = history_fact(history, load, LIKELY), now;

    if (!then.size || !read_now(history, load->left, load->size, LIKELY, &now))
        return HOLDING_UNKNOWN;
    return facts_differ(then, now) ? HOLDING_NO : HOLDING_YES;
}
