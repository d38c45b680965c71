/* A graph is built in two passes: the walk finds its nodes, and then the edges are added. */
#pragma once

#include "lib/fault/history/graph.h"
#include "lib/unwind/locator/paths.h"

/* How far back straight code is followed. */
enum { MAX_RUN = 24 };

struct indirect_jump {
    struct node *node;
    struct machine machine;
    uint64_t pointer; /* that it jumps through, if that has been read */
    const uint64_t *targets;
    size_t target_count;
};

struct builder {
    struct walk walk;
    struct graph *graph;
    ARRAY(struct indirect_jump *) jumps;
    size_t jumps_followed, edge_count;
    struct machine in_call;
    bool has_handlers, has_called, is_exceptional, has_failed;
};

/* The instruction that falls into this one, or NULL. */
const struct node *node_before(const struct graph *graph, const struct node *node);

/* One of the function's jumps whose table was not found, or NULL. One that is made with the frame
 * in place is preferred, since that is no tail call. */
const struct indirect_jump *unread_jump(const struct builder *builder);

void graph_add_edges(struct builder *builder);
