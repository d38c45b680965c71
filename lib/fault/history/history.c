#include "lib/fault/history/history.h"

#include "lib/unwind/locator/paths.h"

enum { MAX_MOMENTS = 800, STACK_ARGUMENT_COUNT = 16 };

struct step {
    struct node *node;
    bool follows_gap;
    uint8_t way;
};

static const struct edge *known_edge(const struct node *node, const struct choices *choices,
                                     size_t steps_back)
{
    for (size_t i = 0; i < choices->count; i++)
        if (choices->items[i].steps_back == steps_back)
            return choices->items[i].edge;
    return node->incoming && !node->incoming->next && !node->is_hidden_entry ? node->incoming
                                                                             : NULL;
}

/* A predicated instruction goes the way of the next, if they are of one run under one condition. */
static uint8_t way_along(const struct edge *edge, struct step next)
{
    const struct instruction *instruction = edge->from->decoded;

    if (!edge->from->is_predicated || instruction->flow != FLOW_NEXT)
        return edge->is_skipped ? WAY_SKIPPED : WAY_TAKEN;
    return instruction->otherwise && instruction->otherwise == next.node->decoded->otherwise
               ? next.way
               : WAY_UNKNOWN;
}

/* From the end backward. */
static size_t list_steps(const struct history_request *request, const struct choices *choices,
                         struct step *steps)
{
    struct graph *graph = request->graph;
    size_t count = 0;

    for (struct step step = {request->end}; count < MAX_MOMENTS;) {
        const struct edge *edge = known_edge(step.node, choices, count);
        const struct gap *gap = !edge && step.node->dominator ? gap_before(graph, step.node) : NULL;
        step.follows_gap = gap && !gap->is_open && count + 1 < MAX_MOMENTS;
        steps[count++] = step;
        if (edge)
            step = (struct step){edge->from, .way = way_along(edge, step)};
        else if (step.follows_gap)
            step = (struct step){step.node->dominator};
        else
            break;
    }
    return count;
}

/* The term for a place on the stack, by a register that had the same base at a moment; or NULL. */
static struct term *stack_term(struct history *history, const struct moment *moment,
                               struct stack_place place)
{
    const struct graph *graph = history->request->graph;

    if (place.base == history->replay.arch->sp)
        return replay_offset(&history->replay, history->entry_sp, place.offset);
    for (size_t i = 0; moment && place.base && i < FRAME_REGISTER_COUNT; i++)
        if (moment->node->frame[i].base == place.base)
            return replay_offset(&history->replay, moment->registers[graph->frame_registers[i]],
                                 (int64_t)place.offset - moment->node->frame[i].offset);
    return NULL;
}

static struct term *term_at(struct history *history, const struct moment *dominator,
                            struct value_place place)
{
    struct replay *replay = &history->replay;
    struct term *term = place.reg == REGISTER_UNKNOWN ? stack_term(history, dominator, place.slot)
                                                      : replay_register(replay, place.reg);

    if (term && place.reg == REGISTER_UNKNOWN)
        term = replay_load(replay, term, replay->word_size);
    return term && place.offset ? replay_offset(replay, term, place.offset) : term;
}

/* What a register holds after a gap, if every way through gives it the same; else NULL. */
static struct term *term_after_gap(struct history *history, const struct moment *dominator,
                                   const struct sources *sources)
{
    struct term *same = NULL;

    for (size_t i = 0; i < sources->wait_count; i++) {
        const struct term *slot = stack_term(history, dominator, sources->waits[i]);
        if (!slot || replay_is_exposed(&history->replay, slot))
            return NULL;
    }
    for (size_t i = 0; i < sources->count; i++) {
        struct term *term = term_at(history, dominator, sources->places[i]);
        if (!term || (same && !term_equal(same, term)))
            return NULL;
        same = same ? same : term;
    }
    return same;
}

static void take_addresses(struct history *history, const struct moment *dominator,
                           const struct gap *gap)
{
    struct replay *replay = &history->replay;
    const uint8_t *frame_registers = history->request->graph->frame_registers;

    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (!memchr(frame_registers, (int)number, FRAME_REGISTER_COUNT))
            replay_take_address(replay, replay->registers[number]);
    ARRAY_FOR_EACH (place, &gap->taken) {
        struct term *address = stack_term(history, dominator, *place);
        if (address)
            replay_take_address(replay, address);
    }
}

static void cross_gap(struct history *history, const struct moment *dominator, struct node *join)
{
    struct replay *replay = &history->replay;
    const struct gap *gap = join->gap;
    struct term *after[REGISTER_COUNT];

    take_addresses(history, dominator, gap);
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        after[number] = replay->registers[number];
        if (gap->writes & REGISTER_BIT(number) && (!number || number != replay->arch->toc_register))
            after[number] = term_after_gap(history, dominator,
                                           gap_sources(history->request->graph, join, number));
    }
    ARRAY_FOR_EACH (store, &gap->stores) {
        struct term *address = stack_term(history, dominator, store->place);
        if (address)
            replay_store(replay, address, store->size,
                         replay_term(replay, (struct term){TERM_MERGED}));
    }
    if (gap->has_call)
        replay_enter_call(replay, gap->has_unknown_store);
    if (gap->has_unknown_store)
        replay_unknown_store(replay);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        replay->registers[number] =
            after[number] ? after[number] : replay_term(replay, (struct term){TERM_MERGED});
    replay->registers[REGISTER_SPECIAL_JUMP] = replay_register(replay, REGISTER_UNKNOWN);
    replay->registers[REGISTER_TESTED] = NULL;
}

/* The walk knows where the frame is even where the replay has lost it. */
static void place_frame_registers(struct history *history, const struct moment *previous,
                                  const struct node *node)
{
    struct replay *replay = &history->replay;

    for (size_t i = 0; i < FRAME_REGISTER_COUNT; i++) {
        struct term **held = &replay->registers[history->request->graph->frame_registers[i]];
        bool is_placed = node->frame[i].base == replay->arch->sp
                             ? (*held)->base == history->entry_sp
                             : term_is_on_stack(*held);
        if (!is_placed)
            *held = stack_term(history, previous, node->frame[i]) ?: *held;
        if ((!i || node->frame[i].base) && (*held)->base)
            (*held)->base->is_stack = true;
    }
}

static void enter_function(struct history *history)
{
    struct replay *replay = &history->replay;
    const struct arch *arch = replay->arch;

    for (unsigned number = 0; number < arch->general_count; number++)
        if (replay->registers[number] != replay->thread_pointer)
            replay->registers[number] =
                replay_term(replay, (struct term){TERM_ENTRY, .amount = number});
    for (int64_t i = 0; i < STACK_ARGUMENT_COUNT; i++) {
        int64_t offset = arch->stack_arguments_offset + i * replay->word_size;
        replay_store(replay,
                     replay_offset(replay, history->entry_sp, offset + size_pushed_by_call(arch)),
                     replay->word_size,
                     replay_term(replay, (struct term){TERM_STACK_ARGUMENT, .amount = offset}));
    }
}

static void run_moment(struct history *history, struct moment *moment)
{
    struct replay *replay = &history->replay;
    const struct node *node = moment->node;
    const struct instruction *instruction = tracer_detail(replay->tracer, node->address);
    struct term *tested = replay->registers[REGISTER_TESTED];

    if (!instruction) {
        replay->has_failed = true;
        return;
    }
    /* A skipped branch may still count or compare, but a skipped return does nothing. */
    if (moment->way != WAY_SKIPPED || instruction->flow == FLOW_JUMP)
        replay_instruction(replay, instruction, node->address,
                           moment->way == WAY_UNKNOWN && instruction->flow != FLOW_JUMP &&
                               (instruction->otherwise || node->is_predicated));
    if (instruction->when && instruction->flow != FLOW_NEXT)
        moment->tested = instruction_writes(instruction) & REGISTER_BIT(REGISTER_TESTED)
                             ? replay->registers[REGISTER_TESTED]
                             : tested;
    if (instruction->flow != FLOW_NEXT)
        replay->registers[REGISTER_TESTED] = NULL;
}

static struct term *find_subject(struct replay *replay, const struct subject *subject,
                                 const struct instruction *instruction)
{
    if (subject->kind == SUBJECT_CALL_TARGET)
        return replay_call_target(replay, instruction);
    if (subject->kind == SUBJECT_REGISTER)
        return replay_offset(replay, replay_register(replay, subject->reg), subject->offset);
    return replay_load(replay,
                       replay_offset(replay, replay->registers[replay->arch->sp], subject->offset),
                       replay->word_size);
}

static void run_end(struct history *history)
{
    const struct history_request *request = history->request;
    struct replay *replay = &history->replay;
    const struct instruction *instruction = tracer_detail(replay->tracer, request->end->address);

    if (!instruction) {
        replay->has_failed = true;
        return;
    }
    replay_effects(replay, instruction, request->effect_count);
    history->subject = find_subject(replay, &request->subject, instruction);
    if (request->is_in_call)
        replay_enter_call(replay,
                          tracer_call_summary(replay->tracer, instruction->target).may_store);
}

static bool may_share_object(struct replay *replay, const struct term *low, const struct term *high)
{
    struct history *history = (struct history *)replay;

    return history->request->may_share_object(history, low, high);
}

static void run_steps(struct history *history, const struct step *steps, size_t count)
{
    struct replay *replay = &history->replay;
    const struct graph *graph = history->request->graph;

    history->entry_sp = replay_term(replay, (struct term){.is_stack = true});
    history->is_from_entry = replay->knows_all_taken = steps[count - 1].node == &graph->start;
    if (history->is_from_entry)
        enter_function(history);
    if (graph->toc)
        replay->registers[replay->arch->toc_register] =
            replay_offset(replay, replay->zero, (int64_t)graph->toc);
    for (size_t i = 0; i < count && !replay->has_failed; i++) {
        const struct step *step = &steps[count - 1 - i];
        struct moment *moment = &history->moments[i], *previous = i ? moment - 1 : NULL;
        if (step->follows_gap)
            cross_gap(history, previous, step->node);
        place_frame_registers(history, previous, step->node);
        *moment = (struct moment){step->node, step->follows_gap, step->way};
        memcpy(moment->registers, replay->registers, sizeof moment->registers);
        replay->moment = (unsigned)history->count++;
        if (i + 1 == count)
            run_end(history);
        else if (step->node != &graph->start)
            run_moment(history, moment);
    }
}

struct history *history_create(const struct history_request *request, const struct choices *choices)
{
    struct step steps[MAX_MOMENTS];
    size_t count = list_steps(request, choices, steps);
    struct history *history = calloc(1, sizeof *history);

    if (!history) {
        shortage_note();
        return NULL;
    }
    if (replay_init(&history->replay, request->graph->tracer))
        history->moments = arena_allocate(&history->replay.arena, count, sizeof *history->moments);
    history->request = request;
    history->replay.may_share_object = request->may_share_object ? may_share_object : NULL;
    if (history->moments)
        run_steps(history, steps, count);
    if (!history->moments || history->replay.has_failed) {
        history_destroy(history);
        return NULL;
    }
    history_solve(history);
    return history;
}

void history_destroy(struct history *history)
{
    if (history)
        replay_deinit(&history->replay);
    free(history);
}

struct fact history_subject_value(const struct history_request *request, enum certainty certainty)
{
    struct history *history = history_create(request, &(struct choices){0});
    struct fact value =
        history ? history_fact(history, history->subject, certainty) : (struct fact){0};

    history_destroy(history);
    return value;
}
