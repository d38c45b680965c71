/* A gap is all the code that may have run between a join and its dominator, when it is not known
 * which way control came. What matters of it is what it may have changed. */
#pragma once

#include "lib/fault/history/graph.h"

enum { MAX_SOURCES = 4 };

/* Where a value is: a register, a constant (REGISTER_NONE), or a slot (REGISTER_UNKNOWN). */
struct value_place {
    uint8_t reg;
    struct stack_place slot;
    int64_t offset; /* to add to what is there */
};

/* The places whose contents, as the gap begins, a register can hold as it ends. */
struct sources {
    bool is_sought;
    size_t count; /* 0 if it can also hold something else */
    struct value_place places[MAX_SOURCES];
    /* Slots in which it may have waited while a call was made, or a store through a pointer. */
    size_t wait_count;
    struct stack_place waits[MAX_SOURCES];
};

struct gap {
    bool is_open; /* control may have come in a way that no edge shows, so nothing is known */
    bool has_unknown_store, has_call;
    uint64_t writes; /* registers */
    ARRAY(struct slot_store {
        struct stack_place place;
        unsigned size;
    })
    stores;
    ARRAY(struct stack_place) taken; /* addresses that it computes */
    struct sources sources[REGISTER_COUNT];
};

/* NULL when out of memory. */
struct gap *gap_before(struct graph *graph, struct node *join);

const struct sources *gap_sources(struct graph *graph, struct node *join, unsigned reg);
