/* The ways by which control can reach each instruction of a function, and of those that it ends by
 * jumping to. The locator's walk finds them. */
#pragma once

#include "lib/base/array.h"
#include "lib/fault/history/tracer.h"

/* The stack pointer, and the registers that may be the frame pointer. */
enum { FRAME_REGISTER_COUNT = 3 };

/* A place on the stack, with a base as the locator's machine has them; 0 for any other value. */
struct stack_place {
    uint16_t base;
    int32_t offset;
};

struct edge {
    struct node *from;
    bool is_skipped; /* a conditional instruction that had no effect */
    struct edge *next;
};

struct node {
    uint64_t address;
    const struct instruction *decoded;
    struct stack_place frame[FRAME_REGISTER_COUNT];
    struct edge *incoming;
    struct node *dominator; /* the last that is on every way here */
    unsigned order;         /* a node comes after its dominator */
    bool is_predicated;     /* it may have no effect, and no edge shows that */
    bool is_hidden_entry;   /* control can come here in a way that no edge shows */
    bool is_exceptional;    /* only such an entry leads here */
    bool leaves_indirectly; /* a jump to a place that is not known */
    struct gap *gap;
    /* For searches. A node has been seen if its mark is the graph's. */
    unsigned mark;
    struct visit *visits;
};

struct graph {
    struct tracer *tracer;
    uint64_t entry;
    struct function_bounds bounds; /* of the function that was asked about */
    uint8_t frame_registers[FRAME_REGISTER_COUNT];
    uint64_t toc;      /* what the architecture's toc_register holds; 0 if unknown */
    struct node start; /* no instruction: the call that entered the function */
    ARRAY(struct node *) nodes;
    struct table by_address;
    unsigned mark;
};

/* Walks from `entry`, and over all of the function that holds `address`. It lives as long as the
 * tracer. NULL if there is too much code, or some is missing. */
struct graph *graph_create(struct tracer *tracer, uint64_t entry, uint64_t address);

/* One node, with no way to it. */
struct graph *graph_of_instruction(struct tracer *tracer, uint64_t address);

static inline struct node *graph_node(const struct graph *graph, uint64_t address)
{
    return table_get(&graph->by_address, address);
}

/* Where a register points into the stack, at a node. The base is 0 if it is not known to. */
struct stack_place graph_stack_place(const struct graph *graph, const struct node *node,
                                     struct operand operand);

void graph_find_dominators(struct graph *graph);

enum { MAX_JUMP_TARGETS = 1024 };

/* Reads the table of the indirect jump that ends a straight run of instructions. `machine` is the
 * state after it. Returns how many targets there are, or 0 if the table is not found. */
size_t jump_table_read(struct graph *graph, const uint64_t *run, size_t length,
                       const struct machine *machine, uint64_t targets[MAX_JUMP_TARGETS]);
