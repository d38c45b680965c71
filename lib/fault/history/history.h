/* What one frame did on its way to where it is: the instructions that surely ran, in order, with a
 * gap wherever the way is not known. They are replayed on terms, and the core's registers and
 * memory then give those terms values. */
#pragma once

#include "lib/fault/history/gap.h"
#include "lib/fault/history/replay.h"
#include "lib/process/signals.h"

/* The time just before an instruction ran. */
struct moment {
    struct node *node;
    bool follows_gap;
    enum { WAY_UNKNOWN, WAY_TAKEN, WAY_SKIPPED } way; /* on from it */
    struct term *registers[REGISTER_COUNT];
    struct term *tested; /* what its condition depends on, or NULL */
};

enum { MAX_CHOICES = 12 };

/* The edge by which control is taken to have come to a join, counted back from the last moment. */
struct choices {
    size_t count;
    struct choice {
        size_t steps_back;
        const struct edge *edge;
    } items[MAX_CHOICES];
};

struct history;

enum role { ROLE_POINTER, ROLE_INDEX, ROLE_DIVISOR };

/* Of a sum whose parts could each be the pointer, the one that is taken for it. */
enum tie_break { TIE_STOPS, TIE_LEFT, TIE_RIGHT };

/* The value that is to be explained, as it is after the last moment's effects. */
struct subject {
    enum {
        SUBJECT_REGISTER,       /* `reg` plus `offset` */
        SUBJECT_STACK_ARGUMENT, /* the word `offset` bytes above the stack pointer */
        SUBJECT_CALL_TARGET,
    } kind;
    uint8_t reg;
    int64_t offset;
    struct fact value; /* if something other than the registers shows it */
    enum role role;
    enum tie_break tie_break;
    /* What an analysis that knew the mappings blamed, on the way back to the first load. */
    enum { BLAMED_UNKNOWN, BLAMED_POINTER, BLAMED_INDEX } blamed;
};

/* A frame, as a history needs it. */
struct history_request {
    struct graph *graph;
    struct node
        *end; /* the instruction that the frame is about to run, or the call that it is in */
    bool is_in_call;
    size_t effect_count;                   /* of that instruction, to run too */
    struct fact registers[REGISTER_COUNT]; /* before that instruction */
    struct fact thread_pointer;
    struct subject subject;

    void *context; /* for may_share_object() */
    /* As a replay's. It may look at the history's latest moment. Optional. */
    bool (*may_share_object)(struct history *history, const struct term *low,
                             const struct term *high);
};

struct history {
    struct replay replay;
    const struct history_request *request;
    struct moment *moments;
    size_t count;
    bool is_from_entry; /* else it starts somewhere in the function, with nothing known */
    struct term *entry_sp, *subject;
    unsigned contradictions; /* between what it says and what the core shows */
};

/* NULL if the instructions are too much to follow, or when out of memory. */
struct history *history_create(const struct history_request *request,
                               const struct choices *choices);
void history_destroy(struct history *history);
/* The subject's value in a history with no choices made. */
struct fact history_subject_value(const struct history_request *request, enum certainty certainty);

enum { MAX_WAYS = 8 };

/* The choices at the joins on the subject's way that the core does not rule out. One of them is
 * what happened. */
struct possible_ways {
    size_t count;
    struct choices ways[MAX_WAYS];
};

/* As history_create(), with the choices that all possible ways share. */
struct history *history_decide(const struct history_request *request,
                               struct possible_ways *possible);

/* A place on the way by which the subject's badness came. */
struct way {
    struct term *term; /* NULL past the end */
    enum role role;
    bool has_tie; /* it has met a sum that only `tie_break` could decide */
    bool is_past_load;
};

static inline struct way way_start(const struct history *history)
{
    return (struct way){history->subject, history->request->subject.role};
}

void way_step_back(const struct history *history, struct way *way);

/* Works out the terms' facts, and counts the contradictions. */
void history_solve(struct history *history);

static inline struct moment *history_last(const struct history *history)
{
    return &history->moments[history->count - 1];
}

static inline struct fact history_fact(const struct history *history, const struct term *term,
                                       enum certainty certainty)
{
    return term_fact(term, certainty, history->replay.word_size);
}

/* False unless all of the value is known. */
static inline bool history_value(const struct history *history, const struct term *term,
                                 enum certainty certainty, uint64_t *value)
{
    struct fact fact = history_fact(history, term, certainty);

    *value = fact.value;
    return fact.size == history->replay.word_size;
}

static inline bool facts_differ(struct fact one, struct fact other)
{
    return low_bytes(one.value ^ other.value, one.size < other.size ? one.size : other.size);
}

/* Is it a whole word, and so far from zero that two places would not hold it by chance? */
static inline bool fact_is_rare(struct fact fact, unsigned word_size)
{
    return fact.size == word_size &&
           low_bytes(fact.value + NULL_REGION, word_size) >= 2 * (uint64_t)NULL_REGION;
}

/* The one of its operands that a TERM_SELECTED can be, or NULL if it can be either. */
struct term *history_selected(const struct history *history, const struct term *term);

/* Does the core show that the place which a load read still holds what it read? */
enum holding { HOLDING_UNKNOWN, HOLDING_YES, HOLDING_NO };
enum holding history_load_holds(const struct history *history, const struct term *load);
