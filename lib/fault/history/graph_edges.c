#include "lib/fault/history/graph_builder.h"

enum { MAX_EDGES = 400000, MAX_PLT_SIZE = 1 << 20 };

static void add_edge(struct builder *builder, struct node *from, uint64_t address, bool is_skipped)
{
    struct node *to = graph_node(builder->graph, address);
    struct edge *edge = to && builder->edge_count++ < MAX_EDGES
                            ? ARENA_NEW(&builder->graph->tracer->arena, struct edge)
                            : NULL;

    builder->has_failed |= to && !edge;
    if (!edge ||
        (to->incoming && to->incoming->from == from && to->incoming->is_skipped == is_skipped))
        return;
    *edge = (struct edge){from, is_skipped, to->incoming};
    to->incoming = edge;
}

/* A PLT entry that still leads to the loader's resolver has never been called. */
static bool is_unbound(struct code *code, uint64_t target, struct callee callee)
{
    return callee.forwards_to &&
           callee.forwards_to - target + MAX_PLT_SIZE < 2 * (uint64_t)MAX_PLT_SIZE &&
           callee_of(code, callee.forwards_to).is_stub &&
           !code->function_at(code->reader.context, callee.forwards_to).known;
}

static bool call_returns(const struct builder *builder, const struct node *node)
{
    const struct walk *walk = &builder->walk;
    uint64_t next = node->address + node->decoded->size;

    for (size_t i = 0; i < walk->noreturn_call_count; i++)
        if (walk->noreturn_calls[i] == next)
            return false;
    return true;
}

/* What follows a call that cannot return is other code, which is reached in some other way. So only
 * the calls just before a join need checking. */
static void drop_false_returns(struct graph *graph, struct node *join)
{
    struct code *code = graph->tracer->code;

    for (struct edge **edge = &join->incoming; *edge; edge = &(*edge)->next) {
        const struct node *node = (*edge)->from;
        while (node->decoded && node->decoded->padding && node->incoming && !node->incoming->next &&
               node->incoming->from->address < node->address)
            node = node->incoming->from;
        if (!node->decoded || node->decoded->flow != FLOW_CALL || node->decoded->otherwise ||
            node->is_predicated || node->decoded->target == node->address + node->decoded->size)
            continue;
        struct callee callee = callee_of(code, node->decoded->target);
        if (callee.never_returns || is_unbound(code, node->decoded->target, callee)) {
            *edge = (*edge)->next;
            return;
        }
    }
}

static void add_edges_from(struct builder *builder, struct node *node)
{
    const struct instruction *instruction = node->decoded;
    uint64_t next = node->address + instruction->size;
    bool goes_on = instruction->flow == FLOW_NEXT || instruction->flow == FLOW_SYSCALL;

    if (goes_on || (instruction->flow == FLOW_CALL && call_returns(builder, node)))
        add_edge(builder, node, next, false);
    else if (instruction->flow == FLOW_JUMP && instruction->target)
        add_edge(builder, node, instruction->target, false);
    if (!goes_on && (instruction->otherwise || node->is_predicated))
        add_edge(builder, node, instruction->otherwise ? instruction->otherwise : next, true);
}

/* Arm's conditional instructions are decoded as a branch around a run of them. But the run may mix
 * a condition with its opposite, so here each is taken by itself. */
static void mark_predicated(const struct graph *graph, struct node *node)
{
    uint64_t end = node->decoded->flow == FLOW_NEXT || node->decoded->flow == FLOW_SYSCALL
                       ? node->decoded->otherwise
                       : 0;

    for (; node && node->address < end;
         node = graph_node(graph, node->address + node->decoded->size))
        node->is_predicated = true;
}

/* Data that was taken for code runs into real code. A landing pad comes back to it too, but only
 * from a catch block, which has made calls. */
static bool may_be_handler(const struct graph *graph, const struct node *node)
{
    for (int i = 0; i < MAX_RUN && node && !node->is_hidden_entry; i++)
        node = node_before(graph, node);
    return !node || !node->is_hidden_entry || node->decoded->flow == FLOW_CALL;
}

static bool is_case(const struct node *node)
{
    for (const struct edge *edge = node->incoming; edge; edge = edge->next)
        if (edge->from->decoded && edge->from->decoded->flow == FLOW_JUMP &&
            !edge->from->decoded->target && !edge->is_skipped)
            return true;
    return node->is_hidden_entry && !node->is_exceptional;
}

/* Nothing marks a case that other code leads to as well. So where hidden code shows that a table
 * has been missed, any instruction may be one of its cases. */
static bool has_unmarked_cases(const struct builder *builder, const struct indirect_jump *unread)
{
    /* Beside a jump that may be a tail call, hidden code is a landing pad if there are any. */
    if (builder->has_handlers && !unread->node->frame->offset)
        return false;
    ARRAY_FOR_EACH (node, &builder->graph->nodes)
        if ((*node)->is_hidden_entry)
            return true;
    return false;
}

/* A jump whose table was not found may lead to any case of any table. */
static void add_unread_edges(struct builder *builder)
{
    struct graph *graph = builder->graph;
    const struct indirect_jump *unread = unread_jump(builder);
    bool leads_anywhere = unread && has_unmarked_cases(builder, unread);

    for (size_t i = 0; unread && i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (!(leads_anywhere || is_case(node)) || !bounds_hold(&graph->bounds, node->address))
            continue;
        ARRAY_FOR_EACH (entry, &builder->jumps)
            if (!(*entry)->target_count && bounds_hold(&graph->bounds, (*entry)->node->address) &&
                (*entry)->node->frame->offset == node->frame->offset)
                add_edge(builder, (*entry)->node, node->address, false);
        node->is_hidden_entry &= builder->has_handlers || !node->incoming;
    }
}

void graph_add_edges(struct builder *builder)
{
    struct graph *graph = builder->graph;
    add_edge(builder, &graph->start, graph->entry, false);
    ARRAY_FOR_EACH (node, &graph->nodes)
        mark_predicated(graph, *node);
    ARRAY_FOR_EACH (node, &graph->nodes) {
        const struct node *next = graph_node(graph, (*node)->address + (*node)->decoded->size);
        if (!(*node)->is_exceptional || !next || next->is_exceptional ||
            may_be_handler(graph, *node))
            add_edges_from(builder, *node);
    }
    ARRAY_FOR_EACH (entry, &builder->jumps) {
        (*entry)->node->leaves_indirectly = !(*entry)->target_count;
        for (size_t i = 0; i < (*entry)->target_count; i++)
            add_edge(builder, (*entry)->node, (*entry)->targets[i], false);
    }
    add_unread_edges(builder);
    ARRAY_FOR_EACH (node, &graph->nodes)
        if ((*node)->incoming && (*node)->incoming->next)
            drop_false_returns(graph, *node);
}
