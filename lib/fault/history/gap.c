#include "lib/fault/history/gap.h"

/* Reading a callee's code takes time, so past a gap's first few calls the worst is assumed. */
enum { MAX_CALLEES = 4, MAX_VISITS = 20000 };

static void gap_release(void *object)
{
    struct gap *gap = object;

    free(gap->stores.items);
    free(gap->taken.items);
}

static bool is_same_place(struct stack_place one, struct stack_place other)
{
    return one.base == other.base && one.offset == other.offset;
}

/* The base is 0 unless the effect's address is a known one on the stack. */
static struct stack_place slot_of(const struct graph *graph, const struct node *node,
                                  const struct instruction *instruction, size_t index)
{
    const struct effect *effect = &instruction->effects[index];
    struct operand address = tracer_operand(graph->tracer, instruction, index, effect->from);

    address.offset = (int64_t)((uint64_t)address.offset + (uint64_t)effect->amount);
    return address.is_loaded || effect->is_open_ended ? (struct stack_place){0}
                                                      : graph_stack_place(graph, node, address);
}

static unsigned size_of(const struct graph *graph, const struct effect *effect)
{
    return effect_size(effect, arch_word_size(graph->tracer->code->arch));
}

static void note_taken(struct gap *gap, const struct graph *graph, const struct node *node,
                       struct operand value)
{
    struct stack_place place =
        value.is_loaded ? (struct stack_place){0} : graph_stack_place(graph, node, value);

    ARRAY_FOR_EACH (taken, &gap->taken)
        if (is_same_place(*taken, place))
            return;
    gap->is_open |= place.base && !ARRAY_PUSH(&gap->taken, place);
}

static void note_store(struct gap *gap, struct slot_store store)
{
    ARRAY_FOR_EACH (known, &gap->stores)
        if (is_same_place(known->place, store.place) && known->size >= store.size)
            return;
    gap->is_open |= !ARRAY_PUSH(&gap->stores, store);
}

static void note_effect(struct gap *gap, const struct graph *graph, const struct node *node,
                        const struct instruction *instruction, size_t index)
{
    const struct effect *effect = &instruction->effects[index];
    struct tracer *tracer = graph->tracer;

    if (effect->kind == EFFECT_STORE) {
        struct stack_place slot = slot_of(graph, node, instruction, index);
        if (slot.base)
            note_store(gap, (struct slot_store){slot, size_of(graph, effect)});
        gap->has_unknown_store |= !slot.base;
        note_taken(gap, graph, node, tracer_operand(tracer, instruction, index, effect->other));
    } else if (effect->kind == EFFECT_ADD &&
               tracer_operand(tracer, instruction, index + 1, effect->to).reg == REGISTER_UNKNOWN) {
        /* An element of a local array, whose offset is in the effect that uses the sum. */
        for (int side = 0; side < 2; side++) {
            struct operand part =
                tracer_operand(tracer, instruction, index, side ? effect->other : effect->from);
            if (effect->to == REGISTER_ADDRESS && index + 1 < instruction->effect_count)
                part.offset = (int64_t)((uint64_t)part.offset + (uint64_t)effect[1].amount);
            note_taken(gap, graph, node, part);
        }
    } else if (effect->to < REGISTER_COUNT && effect->to != tracer->code->arch->sp) {
        note_taken(gap, graph, node, tracer_operand(tracer, instruction, index + 1, effect->to));
    }
}

static struct call_summary summary_of(const struct graph *graph, const struct node *node,
                                      bool is_exact)
{
    if (node->decoded->flow == FLOW_CALL || node->decoded->flow == FLOW_SYSCALL)
        return tracer_call_summary(graph->tracer, is_exact ? node->decoded->target : 0);
    return (struct call_summary){0};
}

static void note_node(struct gap *gap, const struct graph *graph, const struct node *node,
                      unsigned *calls)
{
    const struct instruction *instruction = tracer_detail(graph->tracer, node->address);
    bool is_call = node->decoded->flow == FLOW_CALL;
    struct call_summary call = summary_of(graph, node, is_call && ++*calls <= MAX_CALLEES);

    gap->is_open |= !instruction || node->is_hidden_entry;
    if (gap->is_open)
        return;
    gap->writes |= instruction_writes(instruction) | call.writes;
    /* A thunk that reads the pc keeps no convention. */
    if (is_call &&
        (tracer_has_odd_calls(graph->tracer) ||
         node->decoded->link != graph->tracer->code->arch->link) &&
        callee_of(graph->tracer->code, node->decoded->target).is_helper)
        gap->writes |= graph->tracer->code->arch->preserved;
    gap->has_unknown_store |= call.may_store;
    gap->has_call |= is_call;
    for (size_t i = 0; i < instruction->effect_count; i++)
        note_effect(gap, graph, node, instruction, i);
}

struct gap *gap_before(struct graph *graph, struct node *join)
{
    struct arena *arena = &graph->tracer->arena;
    ARRAY(struct node *) pending = {0};
    unsigned calls = 0;

    if (join->gap)
        return join->gap;
    struct gap *gap = ARENA_NEW(arena, struct gap);
    if (!gap || !arena_defer(arena, gap_release, gap))
        return NULL;
    gap->is_open = join->is_hidden_entry || !ARRAY_PUSH(&pending, join);
    join->dominator->mark = ++graph->mark;
    while (pending.count && !gap->is_open) {
        for (const struct edge *edge = pending.items[--pending.count]->incoming; edge;
             edge = edge->next) {
            if (edge->from->mark == graph->mark)
                continue;
            edge->from->mark = graph->mark;
            note_node(gap, graph, edge->from, &calls);
            gap->is_open |= !ARRAY_PUSH(&pending, edge->from);
        }
    }
    free(pending.items);
    return join->gap = gap;
}

/* A value is in this place as a node begins. */
struct visit {
    struct node *node;
    struct value_place place;
    struct visit *next_here, *next_pending;
};

struct search {
    struct graph *graph;
    struct arena arena;
    struct sources *sources;
    struct visit *pending;
    unsigned visits;
};

static bool is_same_value_place(struct value_place one, struct value_place other)
{
    return one.reg == other.reg && one.offset == other.offset &&
           is_same_place(one.slot, other.slot);
}

static bool add_source(struct sources *sources, struct value_place place)
{
    for (size_t i = 0; i < sources->count; i++)
        if (is_same_value_place(sources->places[i], place))
            return true;
    if (sources->count == MAX_SOURCES)
        return false;
    sources->places[sources->count++] = place;
    return true;
}

static bool add_wait(struct sources *sources, struct stack_place slot)
{
    for (size_t i = 0; i < sources->wait_count; i++)
        if (is_same_place(sources->waits[i], slot))
            return true;
    if (sources->wait_count == MAX_SOURCES)
        return false;
    sources->waits[sources->wait_count++] = slot;
    return true;
}

/* False if the value was there with another offset too, as a pointer is that a loop moves on. */
static bool add_visit(struct search *search, struct node *node, struct value_place place)
{
    if (place.reg == REGISTER_NONE)
        return add_source(search->sources, place);
    if (node->mark != search->graph->mark)
        node->visits = NULL;
    node->mark = search->graph->mark;
    for (const struct visit *visit = node->visits; visit; visit = visit->next_here)
        if (visit->place.reg == place.reg && is_same_place(visit->place.slot, place.slot))
            return visit->place.offset == place.offset;
    struct visit visit = {node, place, node->visits, search->pending};
    node->visits = search->pending = arena_copy(&search->arena, &visit, sizeof visit);
    return node->visits && ++search->visits < MAX_VISITS;
}

static bool move_to(const struct graph *graph, const struct node *node, struct operand operand,
                    struct value_place *place)
{
    if (operand.is_loaded)
        *place = (struct value_place){REGISTER_UNKNOWN, graph_stack_place(graph, node, operand),
                                      place->offset};
    else
        *place = (struct value_place){
            operand.reg, {0}, (int64_t)((uint64_t)place->offset + (uint64_t)operand.offset)};
    return operand.is_loaded ? place->slot.base != 0
                             : operand.reg < REGISTER_SCRATCH || operand.reg == REGISTER_NONE;
}

/* Turns the place of a value after a node into its place before. False if the node made it. */
static bool step_back(struct search *search, const struct node *node, struct value_place *place)
{
    const struct graph *graph = search->graph;
    const struct instruction *instruction = tracer_detail(graph->tracer, node->address);
    unsigned word_size = arch_word_size(graph->tracer->code->arch);

    if (place->reg != REGISTER_UNKNOWN) {
        uint64_t bit = REGISTER_BIT(place->reg);
        if (instruction->clobbers & bit || (summary_of(graph, node, false).writes & bit &&
                                            summary_of(graph, node, true).writes & bit))
            return false;
        return move_to(
            graph, node,
            tracer_operand(graph->tracer, instruction, instruction->effect_count, place->reg),
            place);
    }
    if (summary_of(graph, node, false).may_store && !add_wait(search->sources, place->slot))
        return false;
    for (size_t i = instruction->effect_count; i-- > 0;) {
        const struct effect *effect = &instruction->effects[i];
        if (effect->kind != EFFECT_STORE)
            continue;
        struct stack_place slot = slot_of(graph, node, instruction, i);
        int64_t ahead = (int64_t)place->slot.offset - slot.offset;
        if (!slot.base && !add_wait(search->sources, place->slot))
            return false;
        if (slot.base == place->slot.base && ahead < size_of(graph, effect) &&
            ahead > -(int64_t)word_size)
            return !ahead && size_of(graph, effect) == word_size &&
                   move_to(graph, node,
                           tracer_operand(graph->tracer, instruction, i, effect->other), place);
    }
    return true;
}

static bool follow_edges(struct search *search, const struct node *node, struct value_place place,
                         const struct node *dominator)
{
    for (const struct edge *edge = node->incoming; edge; edge = edge->next) {
        struct value_place before = place;
        if (edge->from == dominator ? !add_source(search->sources, place)
                                    : !step_back(search, edge->from, &before) ||
                                          !add_visit(search, edge->from, before) ||
                                          ((edge->is_skipped || edge->from->is_predicated) &&
                                           !add_visit(search, edge->from, place)))
            return false;
    }
    return true;
}

const struct sources *gap_sources(struct graph *graph, struct node *join, unsigned reg)
{
    struct sources *sources = &join->gap->sources[reg];
    struct search search = {graph, .sources = sources};

    if (sources->is_sought)
        return sources;
    sources->is_sought = true;
    graph->mark++;
    bool is_copy = add_visit(&search, join, (struct value_place){(uint8_t)reg});
    while (is_copy && search.pending) {
        const struct visit *visit = search.pending;
        search.pending = visit->next_pending;
        is_copy = follow_edges(&search, visit->node, visit->place, join->dominator);
    }
    if (!is_copy)
        sources->count = 0;
    arena_deinit(&search.arena);
    return sources;
}
