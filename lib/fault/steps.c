#include "lib/fault/steps.h"

struct collector {
    const struct naming_context *context;
    struct trail *trail;
    struct way way;
    size_t used_at;     /* the moment at which the way's term was used */
    bool is_in_library; /* the way has gone into a library's function, such as operator->() */
    /* The functions that have given a variable for the value as it is at this part of the way. */
    struct named_level {
        const void *die;
        bool is_argument;
    } named[MAX_STEPS];
    size_t named_count;
};

static int wants_of(const struct way *way)
{
    return way->role == ROLE_POINTER ? WANTS_POINTER : WANTS_NUMBER;
}

static bool add_step(struct collector *collector, const struct level *level,
                     struct expression *expression, bool is_call)
{
    struct trail *trail = collector->trail;
    const struct history *history = collector->context->history;
    const struct inquest_location *location = level->location;
    uint64_t value;

    if (trail->count == MAX_STEPS || !expression_finish(expression))
        return false;
    trail->is_tie_proven |=
        (trail->has_tie || collector->way.has_tie) && type_is_pointer(expression->type);
    for (struct inquest_trail_step *step = trail->steps; step < trail->steps + trail->count; step++)
        if (step_is_same(step, location->function, expression->text))
            return true;
    const char *text =
        arena_string(&collector->context->inquiry->unwinder->arena, expression->text);
    if (text)
        trail->steps[trail->count++] = (struct inquest_trail_step){
            location->function,
            text,
            location->file,
            location->line,
            .earlier = !is_call && !expression->is_current,
            .is_index = collector->way.role == ROLE_INDEX,
            .is_zero = history_value(history, collector->way.term, SURE, &value) && !value};
    return text;
}

static bool has_named(const struct collector *collector, const struct level *level,
                      bool is_argument)
{
    for (size_t i = 0; i < collector->named_count; i++)
        if (collector->named[i].die == level->die.addr &&
            (collector->named[i].is_argument || !is_argument))
            return true;
    return false;
}

/* An optimiser gives equal variables one place, so with a location list an equal value counts. */
static bool holds_term(const struct holder *holder, struct held value, const struct term *term)
{
    if (holder->piece.kind == PIECE_MEMORY && !holder->is_listed)
        return false;
    return value.is_known &&
           (value.exact == term || (holder->is_listed && value.base && value.base == term->base &&
                                    value.offset == term->offset));
}

/* Of several local variables that hold the value, nothing shows the order, so one stands for all.
 * An argument comes after it. */
static void add_variables_of(struct collector *collector, struct view *view,
                             const struct level *level, size_t moment)
{
    struct spelling spelling = {collector->context, level, moment};
    struct expression expression;

    for (int is_argument = 0; is_argument < 2; is_argument++) {
        for (size_t i = 0; i < level->holder_count && !has_named(collector, level, is_argument);
             i++) {
            const struct holder *holder = &level->holders[i];
            if (holder->variable->is_argument != is_argument)
                continue;
            struct held value = holder_value(collector->context, view, holder, moment);
            if (holds_term(holder, value, collector->way.term) &&
                collector->named_count < MAX_STEPS &&
                spell_holder(&spelling, holder, value, wants_of(&collector->way), &expression) &&
                add_step(collector, level, &expression, false))
                collector->named[collector->named_count++] =
                    (struct named_level){level->die.addr, is_argument};
        }
    }
}

/* An inlined call that has returned may only have looked at the value, so it gives no variable. */
static void add_variables(struct collector *collector)
{
    const struct naming_context *context = collector->context;
    size_t last = context->history->count - 1, made_at = collector->way.term->moment;
    size_t moments[] = {last, collector->used_at, made_at < last ? made_at + 1 : last};
    struct view *end = view_at_moment(context, last);

    for (size_t i = 0; i < LENGTH(moments); i++) {
        struct view *view = view_at_moment(context, moments[i]);
        for (size_t j = 0; view->unit && j < view->count && !(i && moments[i] == moments[i - 1]);
             j++)
            if (!view->levels[j].is_library &&
                (j + 1 == view->count || view_level(context, end, &view->levels[j])))
                add_variables_of(collector, view, view_level(context, view, &view->levels[j]),
                                 moments[i]);
    }
}

/* A function that is still running is preferred to an inlined accessor that has returned. */
static void add_load(struct collector *collector)
{
    const struct naming_context *context = collector->context;
    const struct term *load = collector->way.term;
    struct view *view = view_at_moment(context, load->moment), *now = view_now(context);
    struct expression expression;

    for (int has_returned = 0; has_returned < 2; has_returned++) {
        for (const struct level *level = view->levels; level && level < view->levels + view->count;
             level++) {
            struct spelling spelling = {context, level, load->moment, SPELLING_BUDGET};
            if (!level->is_library && (view_level(context, now, level) == NULL) == has_returned &&
                spell_load(&spelling, load, wants_of(&collector->way), &expression)) {
                add_step(collector, level, &expression, false);
                return;
            }
        }
    }
}

/* The innermost function of the program's own; or NULL. */
static const struct level *own_level(const struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        if (!view->levels[i].is_library)
            return &view->levels[i];
    return NULL;
}

/* Returns whether the way goes on into the callee. */
static bool add_call(struct collector *collector)
{
    const struct term *result = collector->way.term;
    struct view *view = view_at_moment(collector->context, result->moment);
    const struct level *level = own_level(view);
    struct spelling spelling = {collector->context, level, result->moment, SPELLING_BUDGET};
    struct expression expression;
    bool is_library = true,
         is_named = level && spell_call(&spelling, result, wants_of(&collector->way), &is_library,
                                        &expression);

    if (is_library && result->left)
        return collector->is_in_library = true;
    /* A call that a library's inlined code makes is not in the source. */
    if (is_named && level == view->levels && !collector->trail->needs_proof)
        add_step(collector, level, &expression, true);
    return false;
}

/* A value that a slot or a saved register got from an overrun did not come by the way shown. */
static bool is_doubtful(const struct history *history, const struct term *term)
{
    uint64_t value;

    return (term->base ? term->base : term)->is_contradicted ||
           (term->is_at_risk && !(history_value(history, term, SURE, &value) && !value));
}

struct way steps_add(const struct naming_context *context, struct trail *trail)
{
    const struct history *history = context->history;
    struct collector collector = {context, trail, way_start(history), history->count - 1};
    struct way *way = &collector.way, end = {0};

    for (const struct term *term;
         (term = way->term) && (!term->is_in_callee || collector.is_in_library);
         way_step_back(history, way)) {
        if (!trail->needs_proof || !trail->count)
            add_variables(&collector);
        if (term->kind == TERM_LOAD &&
            (!trail->needs_proof || history_load_holds(history, term) == HOLDING_YES))
            add_load(&collector);
        if (term->kind == TERM_RESULT && !add_call(&collector))
            break;
        if (term->kind == TERM_ENTRY || term->kind == TERM_STACK_ARGUMENT)
            end = *way;
        trail->needs_proof |= is_doubtful(history, term);
        if (!term_source(term) || term_step(term, term_source(term)))
            collector.named_count = 0;
        collector.used_at = term->moment;
    }
    trail->has_tie |= way->has_tie;
    return end;
}

const char *steps_target(const struct naming_context *context, unsigned size)
{
    size_t last = context->history->count - 1;
    struct view *view = view_at_moment(context, last);
    struct expression expression;

    for (size_t i = 0; i < view->count; i++) {
        struct spelling spelling = {context, &view->levels[i], last, SPELLING_BUDGET};
        if (!view->levels[i].is_library &&
            spell_place(&spelling, context->history->subject, size, WANTS_ANYTHING, &expression) &&
            expression_finish(&expression))
            return arena_string(&context->inquiry->unwinder->arena, expression.text);
    }
    return NULL;
}
