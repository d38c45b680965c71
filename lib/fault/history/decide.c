/* Where the subject's way leads to a join, each edge into that is tried in turn, and so on to the
 * way's end. A way is taken only if the core rules out every other. */
#include "lib/fault/history/history.h"

enum { MAX_HISTORIES = 48, MAX_EDGES = 8 };

struct search {
    const struct history_request *request;
    unsigned contradictions; /* that there are with no choice made */
    unsigned budget;
    size_t way_count;
    struct candidate {
        struct choices choices;
        enum holding holding; /* of the load that it ends at, if the value is too rare for chance */
    } ways[MAX_WAYS];
};

static const struct term *end_of_way(const struct history *history)
{
    const struct term *end = NULL;

    for (struct way way = way_start(history); way.term; way_step_back(history, &way))
        end = way.term;
    return end;
}

/* A merged term is made as the moment before its join ends. */
static const struct moment *join_of(const struct history *history, const struct term *term)
{
    return term && term->kind == TERM_MERGED ? &history->moments[term->moment + 1] : NULL;
}

static bool add_way(struct search *search, const struct history *history,
                    const struct choices *choices, const struct term *end)
{
    bool is_rare = end && end->kind == TERM_LOAD &&
                   fact_is_rare(history_fact(history, end, SURE), history->replay.word_size);

    if (search->way_count == MAX_WAYS)
        return false;
    search->ways[search->way_count++] =
        (struct candidate){*choices, is_rare ? history_load_holds(history, end) : HOLDING_UNKNOWN};
    return true;
}

/* Lists the ways that are left. False if there are too many to try. */
static bool explore(struct search *search, struct history *history, const struct choices *choices)
{
    const struct term *end = end_of_way(history);
    const struct moment *join = join_of(history, end);
    size_t edge_count = 0;

    for (const struct edge *edge = join ? join->node->incoming : NULL; edge; edge = edge->next)
        edge_count++;
    if (!join || edge_count > MAX_EDGES || edge_count > search->budget ||
        choices->count == MAX_CHOICES)
        return add_way(search, history, choices, end);

    struct choices next = *choices;
    struct choice *choice = &next.items[next.count++];
    bool is_complete = true;
    search->budget -= (unsigned)edge_count;
    choice->steps_back = (size_t)(history_last(history) - join);
    /* Choices are counted from the end, so one may be added only beyond the others. */
    if (choices->count && choice->steps_back <= choice[-1].steps_back)
        return add_way(search, history, choices, end);
    for (choice->edge = join->node->incoming; choice->edge && is_complete;
         choice->edge = choice->edge->next) {
        struct history *tried = history_create(search->request, &next);
        is_complete = tried && (tried->contradictions > search->contradictions ||
                                explore(search, tried, &next));
        history_destroy(tried);
    }
    return is_complete;
}

/* A place may have changed since it was read. But if just one still holds a rare value, and all the
 * others hold something else, that is no chance. */
static const struct candidate *only_way(const struct search *search)
{
    const struct candidate *found = NULL;

    if (search->way_count == 1)
        return search->ways;
    for (const struct candidate *way = search->ways; way < search->ways + search->way_count;
         way++) {
        if (way->holding == HOLDING_UNKNOWN || (way->holding == HOLDING_YES && found))
            return NULL;
        if (way->holding == HOLDING_YES)
            found = way;
    }
    return found;
}

static struct choices shared_choices(const struct search *search)
{
    struct choices shared = search->way_count ? search->ways->choices : (struct choices){0};

    for (const struct candidate *way = search->ways; way < search->ways + search->way_count;
         way++) {
        size_t count = 0;
        while (count < shared.count && count < way->choices.count &&
               way->choices.items[count].edge == shared.items[count].edge)
            count++;
        shared.count = count;
    }
    return shared;
}

struct history *history_decide(const struct history_request *request,
                               struct possible_ways *possible)
{
    struct choices choices = {0};
    struct history *history = history_create(request, &choices);
    struct search search = {request, history ? history->contradictions : 0, MAX_HISTORIES};

    possible->count = 0;
    if (!history || !explore(&search, history, &choices))
        return history;
    const struct candidate *only = only_way(&search);
    for (size_t i = 0; i < search.way_count; i++)
        if (!only || only == &search.ways[i])
            possible->ways[possible->count++] = search.ways[i].choices;
    choices = only ? only->choices : shared_choices(&search);
    if (!choices.count)
        return history;
    history_destroy(history);
    return history_create(request, &choices);
}
