/* Starts from the tree in which the walk found the nodes, and moves each node up to the nearest
 * ancestor of all that lead to it, until none moves. */
#include "lib/fault/history/graph.h"

enum { MAX_ROUNDS = 32 };

static struct node *common_ancestor(struct node *one, struct node *other)
{
    while (one != other)
        if (one->order > other->order)
            one = one->dominator;
        else
            other = other->dominator;
    return one;
}

/* A node that no edge leads to was never run, and nor was one that only such nodes lead to. They
 * keep no dominator, and their edges are dropped. */
static void build_first_tree(struct graph *graph)
{
    unsigned order = 0;

    for (bool grew = true; grew;) {
        grew = false;
        ARRAY_FOR_EACH (entry, &graph->nodes) {
            struct node *node = *entry;
            if (node->dominator)
                continue;
            if (node->is_hidden_entry)
                node->dominator = &graph->start;
            for (const struct edge *edge = node->incoming; edge && !node->dominator;
                 edge = edge->next)
                if (edge->from->dominator || edge->from == &graph->start)
                    node->dominator = edge->from;
            if (node->dominator) {
                node->order = ++order;
                grew = true;
            }
        }
    }
    ARRAY_FOR_EACH (node, &graph->nodes)
        for (struct edge **edge = &(*node)->incoming; *edge;)
            if ((*edge)->from->dominator || (*edge)->from == &graph->start)
                edge = &(*edge)->next;
            else
                *edge = (*edge)->next;
}

void graph_find_dominators(struct graph *graph)
{
    bool moved = true;

    build_first_tree(graph);
    for (int round = 0; moved; round++) {
        moved = false;
        ARRAY_FOR_EACH (entry, &graph->nodes) {
            struct node *node = *entry, *before = node->dominator;
            for (const struct edge *edge = node->incoming; before && edge; edge = edge->next)
                node->dominator = round == MAX_ROUNDS && node->incoming->next
                                      ? &graph->start
                                      : common_ancestor(node->dominator, edge->from);
            moved |= node->dominator != before;
        }
    }
}
