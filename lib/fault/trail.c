/* Follows the bad value from frame to frame: where it is an argument of one function, it is sought
 * in the history of the caller. */
#include "lib/fault/steps.h"

enum { MAX_FRAMES = 12 };

/* One frame's part of the trail. */
struct leg {
    struct naming_context context;
    struct history_request request;
    size_t caller; /* the frame whose call began it */
    enum start start;
    struct possible_ways possible;
};

/* The end of a way that has come to an argument of the function. */
struct argument {
    uint8_t kind; /* TERM_UNKNOWN if it has not */
    int64_t place;
    enum role role;
    struct fact value;
};

static struct argument argument_at(const struct history *history, struct way end)
{
    return end.term ? (struct argument){end.term->kind, end.term->amount, end.role,
                                        history_fact(history, end.term, SURE)}
                    : (struct argument){0};
}

static bool is_same_argument(struct argument one, struct argument other)
{
    return one.kind == other.kind && one.place == other.place && one.role == other.role &&
           one.value.size == other.value.size && !facts_differ(one.value, other.value);
}

static struct history *decide(struct leg *leg)
{
    leg->request.context = &leg->context;
    leg->request.may_share_object = view_may_share_object;
    return leg->context.history = history_decide(&leg->request, &leg->possible);
}

/* What a history gives for its subject, with no value imposed on that. */
static struct fact likely_subject(struct leg *leg)
{
    struct history_request request = leg->request;

    request.subject.value.size = 0;
    request.context = &leg->context;
    request.may_share_object = view_may_share_object;
    return history_subject_value(&request, LIKELY);
}

static void pass_arguments(const struct history *callee, struct history_request *request)
{
    const struct arch *arch = callee->replay.arch;

    for (size_t i = 0; i < arch->argument_register_count; i++) {
        unsigned number = arch->argument_registers[i];
        if (!request->registers[number].size)
            request->registers[number] =
                history_fact(callee, callee->moments->registers[number], SURE);
    }
}

/* Sets up the caller's leg. Between a call and a function there may have been a tail call that
 * moved the arguments, so either the call must have gone where the callee's history starts, or the
 * caller must have passed this very value, and that no common one. */
static bool go_to_caller(const struct leg *leg, struct argument end, bool needs_proof,
                         struct leg *next)
{
    struct inquiry *inquiry = leg->context.inquiry;
    const struct history *history = leg->context.history;
    struct fact value = end.value;
    unsigned word_size = history->replay.word_size;

    *next = (struct leg){{inquiry, .frame = leg->caller}, .caller = leg->caller + 1};
    if (!inquiry_request_call(inquiry, leg->caller, &next->request) ||
        !(next->start = inquiry_choose_graph(inquiry, next->caller, &next->request)))
        return false;
    struct history_request without_arguments = next->request;
    pass_arguments(history, &next->request);

    bool is_linked = leg->start == START_AT_CALL;
    if (!is_linked) {
        struct fact target = likely_subject(next);
        is_linked = target.size == word_size &&
                    tracer_enters(&inquiry->tracer, target.value, history->request->graph->entry);
    }
    if (!is_linked || needs_proof)
        next->request = without_arguments;
    next->request.subject =
        (struct subject){end.kind == TERM_ENTRY ? SUBJECT_REGISTER : SUBJECT_STACK_ARGUMENT,
                         (uint8_t)end.place,
                         end.kind == TERM_ENTRY ? 0 : end.place,
                         value,
                         end.role,
                         history->request->subject.tie_break};
    if (is_linked && !needs_proof)
        return true;
    struct fact passed = likely_subject(next);
    return (is_linked || fact_is_rare(value, word_size)) && value.size &&
           passed.size >= value.size && !facts_differ(passed, value);
}

/* The library's function that the program called, for a fault that is inside it. */
static const char *name_called_function(struct leg *leg)
{
    struct history_request request = leg->request;
    struct naming_context context = leg->context;

    request.subject = (struct subject){SUBJECT_CALL_TARGET};
    request.may_share_object = NULL;
    context.history = history_create(&request, &(struct choices){0});
    const char *name =
        context.history
            ? called_function(&context, context.history->count - 1, context.history->subject).name
            : NULL;
    history_destroy(context.history);
    return name ? arena_string(&context.inquiry->unwinder->arena, name) : NULL;
}

static const struct inquest_trail_step *find_step(const struct trail *trail,
                                                  const struct inquest_trail_step *like)
{
    for (const struct inquest_trail_step *step = trail->steps; step < trail->steps + trail->count;
         step++)
        if (step_is_same(step, like->function, like->expression))
            return step;
    return NULL;
}

/* Compilers copy code, so that different ways often come from the same expression, or argument. */
static struct argument add_shared_steps(const struct leg *leg, struct trail *trail)
{
    struct argument argument = {0};
    struct naming_context context = leg->context;
    struct trail shared = *trail;

    for (size_t i = 0; i < leg->possible.count; i++) {
        struct trail own = *trail;
        struct argument end = {0};
        if ((context.history = history_create(&leg->request, &leg->possible.ways[i])))
            end = argument_at(context.history, steps_add(&context, &own));
        history_destroy(context.history);
        if (!i)
            shared = own;
        argument = !i || is_same_argument(argument, end) ? end : (struct argument){0};
        shared.needs_proof |= own.needs_proof;
        size_t kept = trail->count;
        for (size_t j = kept; j < shared.count; j++) {
            const struct inquest_trail_step *same = find_step(&own, &shared.steps[j]);
            if (!same)
                continue;
            shared.steps[j].earlier |= same->earlier;
            shared.steps[j].line = same->line == shared.steps[j].line ? same->line : 0;
            shared.steps[kept++] = shared.steps[j];
        }
        shared.count = kept;
    }
    *trail = shared;
    return argument;
}

static void follow(struct leg leg, struct trail *trail, struct inquest_fault *fault)
{
    struct inquiry *inquiry = leg.context.inquiry;

    for (int i = 0; i < MAX_FRAMES && decide(&leg); i++) {
        struct leg next;
        size_t count = trail->count;
        if (!i)
            operand_blame(inquiry, leg.context.history, fault);
        if (!i && leg.request.subject.role == ROLE_POINTER && strcmp(fault->access, "call") != 0)
            trail->target = steps_target(&leg.context, fault->size);
        struct argument end = argument_at(leg.context.history, steps_add(&leg.context, trail));
        if (leg.possible.count > 1)
            end = add_shared_steps(&leg, trail);
        if (i && !count && trail->count)
            trail->library_function = name_called_function(&leg);
        bool goes_on = end.kind && go_to_caller(&leg, end, trail->needs_proof, &next);
        history_destroy(leg.context.history);
        if (!goes_on)
            break;
        leg = next;
    }
}

void trail_follow(struct inquiry *inquiry)
{
    struct leg leg = {{inquiry, .frame = inquiry->frame},
                      inquiry->request,
                      inquiry->frame + !inquiry->is_tail_call};
    const char *kind = inquiry->fault->address_kind;
    struct trail trails[TIE_RIGHT + 1];
    struct inquest_fault faults[TIE_RIGHT + 1];
    enum tie_break chosen = TIE_STOPS;

    leg.start = inquiry_choose_graph(inquiry, leg.caller, &leg.request);
    /* If a sum has parts that look alike, the pointer is the one that leads to a pointer's type. */
    for (enum tie_break tie_break = TIE_STOPS;
         tie_break <= TIE_RIGHT && (!tie_break || trails->has_tie); tie_break++) {
        trails[tie_break] = (struct trail){.needs_proof = inquiry->needs_proof ||
                                                          (kind && strcmp(kind, "text") == 0)};
        faults[tie_break] = *inquiry->fault;
        leg.request.subject.tie_break = tie_break;
        follow(leg, &trails[tie_break], &faults[tie_break]);
        if (trails[tie_break].is_tie_proven && tie_break)
            chosen = chosen ? TIE_STOPS : tie_break;
    }

    const struct trail *trail = &trails[chosen];
    struct inquest_fault *fault = inquiry->fault;
    *fault = faults[chosen];
    fault->target = trail->target;
    /* A member is written without `this`, unless that is what is bad. */
    if (trail->target && trail->count && strcmp(trail->steps->expression, "this") == 0 &&
        trail->target[0] != '*')
        fault->target = arena_format(&inquiry->unwinder->arena, "this->%s", trail->target);
    fault->called = trail->library_function;
    fault->trail =
        arena_copy(&inquiry->unwinder->arena, trail->steps, trail->count * sizeof *trail->steps);
    fault->trail_count = fault->trail ? trail->count : 0;
}
