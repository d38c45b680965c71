/* Runs instructions on terms instead of numbers. Unlike the locator's machine, it keeps the whole
 * formula of each value, and when each place in memory held what. */
#pragma once

#include "lib/base/array.h"
#include "lib/fault/history/term.h"

enum { STILL_HELD = INT32_MAX };

/* A place in memory, and what it held from the end of one moment to the end of another. */
struct cell {
    struct term *address, *content;
    unsigned size, from, until;
    const struct term *apart_from; /* a taken address that is known to be of another object */
    bool is_at_risk;               /* as a term's is_at_risk */
    bool is_lent;                  /* it may be an argument, which the callee is free to change */
};

struct replay {
    struct tracer *tracer;
    const struct arch *arch;
    unsigned word_size;
    /* Might one local variable take up both of these addresses on the stack? Without this, any that
     * starts at the first is taken to reach the second. */
    bool (*may_share_object)(struct replay *replay, const struct term *low,
                             const struct term *high);

    struct arena arena;
    struct term *first, *last;
    struct term *zero, *thread_pointer;
    struct term *registers[DETAILED_REGISTER_COUNT];
    ARRAY(struct cell) cells;
    ARRAY(struct term *) accessed; /* addresses that have surely been read or written */
    ARRAY(struct term *) taken;    /* addresses on the stack that other code may know */
    bool knows_all_taken;
    unsigned moment, call_depth, term_count;
    unsigned calls_end; /* the moment after the last at which other code may have run */
    bool has_failed;    /* there was too much, or no memory; the terms are then worthless */
};

/* Every register is unknown. False when out of memory. */
bool replay_init(struct replay *replay, struct tracer *tracer);
void replay_deinit(struct replay *replay);

/* Keeps a term whose formula is filled in. Never NULL. */
struct term *replay_term(struct replay *replay, struct term term);
struct term *replay_offset(struct replay *replay, struct term *term, int64_t offset);
struct term *replay_register(struct replay *replay, unsigned number);

/* Runs the first effects of an instruction, and no more of it. */
void replay_effects(struct replay *replay, const struct instruction *instruction, size_t count);

/* Runs an instruction, with what it calls. A predicated one may or may not have had its effects. */
void replay_instruction(struct replay *replay, const struct instruction *instruction,
                        uint64_t address, bool is_predicated);

/* Where a call whose effects have been run leads, past any PLT entry. */
struct term *replay_call_target(struct replay *replay, const struct instruction *call);

/* Memory */

struct term *replay_load(struct replay *replay, struct term *address, unsigned size);
/* A `size` of 0 is unknown. A NULL `content` is too. */
void replay_store(struct replay *replay, struct term *address, unsigned size, struct term *content);
/* What the start of a call does to memory, and what its callee may. */
void replay_enter_call(struct replay *replay, bool may_store);
/* Forgets what a store through an unknown pointer may have changed. */
void replay_unknown_store(struct replay *replay);
void replay_take_address(struct replay *replay, struct term *address);
bool replay_is_exposed(struct replay *replay, const struct term *address);

/* The cell that held all of these bytes, as its low ones, when a moment began; or NULL. */
struct cell *replay_cell(const struct replay *replay, const struct term *base, int64_t offset,
                         unsigned size, unsigned moment);
