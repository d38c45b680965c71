/* The walk over a function's paths that both kinds of trace share. Each place where paths meet
 * keeps what holds on all of them, and is run again whenever that shrinks. */
#pragma once

#include "lib/unwind/locator/callee.h"

struct path {
    struct machine machine;
    uint64_t address;
    unsigned calls; /* on the way here; the fewest of any way */
    struct value sp_at_first_call;
};

enum { MAX_NORETURN_CALLS = 32 };

struct walk {
    struct code *code;
    const struct function_bounds *bounds;

    /* Any of these may set `finished`. */
    /* A path is about to run an instruction. Optional. */
    void (*on_instruction)(struct walk *walk, const struct path *path);
    /* A path has made a call, which has not come back yet. False ends the path. */
    bool (*on_call)(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee);
    /* A path has returned, or jumped, to `destination`. For a direct jump, false ends the path. */
    bool (*on_leave)(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination);

    /* Takes each call by the link register, or by a push, to return and to keep the convention.
     * That saves a look at every callee. */
    bool trusts_calls;

    bool finished;
    bool incomplete;  /* code was missing, or there was too much of it */
    bool sp_conflict; /* paths met with different stack pointers, and no call was to blame */
    /* Calls that cannot come back, since the code after them belongs to another path. When one is
     * found, the walk stops with `stale` set: all that it has learnt is suspect. */
    uint64_t noreturn_calls[MAX_NORETURN_CALLS];
    size_t noreturn_call_count;
    bool stale;
    unsigned budget;
};

/* Forgets all paths, but not the calls found not to return. */
void walk_reset(struct walk *walk);
/* Walks on from a new path, until no path has anything to add. */
void walk_from(struct walk *walk, const struct path *start);

static inline unsigned size_pushed_by_call(const struct arch *arch)
{
    return arch->link == REGISTER_NONE ? arch_word_size(arch) : 0;
}

static inline bool bounds_hold(const struct function_bounds *bounds, uint64_t address)
{
    return address >= bounds->start && address < bounds->end;
}
