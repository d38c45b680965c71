#include "lib/frames/tail_calls.h"

#include "lib/elf/demangle.h"
#include "lib/frames/call_graph.h"

enum { MAX_DEPTH = 12, MAX_VISITS = 96 };

/* The ways from some function to the goal. */
struct chain {
    enum { NO_WAY, ONE_WAY, UNSURE } outcome;
    struct tail_calls calls;
    size_t beyond_import; /* how many of them lie past a call from another module into the goal's */
};

struct search {
    const struct linked_images *images; /* NULL if no other module may be opened */
    struct code_place goal;             /* the entry of the frame's function; 0 if unknown */
    const char *goal_name;
    struct step {
        struct code_place entry;
        bool is_reentered;
    } path[MAX_DEPTH];
    size_t depth, visits;
    /* The definitions that were taken to be the ones in use. Checking that opens every module, so
     * it waits until there is something to show. */
    struct binding {
        struct image *image;
        const char *symbol;
    } bindings[MAX_VISITS];
    size_t binding_count;
};

static const struct chain unsure = {UNSURE};

static bool is_same_text(const char *left, const char *right)
{
    return left && right && strcmp(left, right) == 0;
}

static bool is_same_place(struct code_place left, struct code_place right)
{
    return left.image == right.image && left.address == right.address;
}

static bool have_same_functions(const struct tail_calls *left, const struct tail_calls *right)
{
    for (size_t i = 0; left->count == right->count && i < left->count; i++)
        if (!is_same_text(left->frames[i].location.function, right->frames[i].location.function) ||
            left->frames[i].jump.image != right->frames[i].jump.image)
            return false;
    return left->count == right->count;
}

static void stop_at_import(struct chain *chain)
{
    chain->calls.count -= chain->beyond_import;
    memmove(chain->calls.frames, chain->calls.frames + chain->beyond_import,
            chain->calls.count * sizeof *chain->calls.frames);
    chain->beyond_import = 0;
}

/* Two ways through the same functions are one, less the lines in which they differ. */
static void add_way(struct chain *chain, struct chain way)
{
    if (chain->outcome == NO_WAY || way.outcome == UNSURE)
        *chain = way;
    else if (chain->outcome == ONE_WAY && way.outcome == ONE_WAY) {
        if (!have_same_functions(&chain->calls, &way.calls)) {
            stop_at_import(chain);
            stop_at_import(&way);
        }
        if (!have_same_functions(&chain->calls, &way.calls))
            *chain = unsure;
        for (size_t i = 0; i < chain->calls.count; i++) {
            struct inquest_location *ours = &chain->calls.frames[i].location,
                                    *theirs = &way.calls.frames[i].location;
            if (ours->line != theirs->line || !is_same_text(ours->file, theirs->file))
                *ours = (struct inquest_location){ours->function, .inlined = ours->inlined};
        }
    }
}

/* Adds the function that holds a jump, and the calls inlined there. gcc splits a function in two,
 * and jumps from one half to the other: that is no call. */
static void add_jump(const struct search *search, struct chain *chain, struct code_place jump)
{
    const struct naming *naming = image_symbolize(jump.image, jump.address);
    struct tail_calls *calls = &chain->calls;

    if (!naming || naming->rivals || naming->count > MAX_TAIL_CALL_FRAMES - calls->count) {
        *chain = unsure;
        return;
    }
    const char *callee =
        calls->count ? calls->frames[calls->count - 1].location.function : search->goal_name;
    for (size_t i = is_same_text(naming->locations->function, callee); i < naming->count; i++)
        calls->frames[calls->count++] = (struct tail_call){jump, naming->locations[i]};
}

static struct chain follow_call(struct search *search, struct image *image,
                                const struct function_reference *call);

static struct chain follow_tail_calls(struct search *search, struct code_place entry)
{
    struct references calls = call_graph_tail_calls(entry.image, entry.address);
    struct chain chain = {NO_WAY};

    /* Seen first, since following the others may inflate more DWARF. */
    for (size_t i = 0; i < calls.count; i++)
        if (!calls.items[i].entry && !calls.items[i].symbol)
            return unsure;
    struct step *step = &search->path[search->depth++];
    *step = (struct step){entry};
    for (size_t i = 0; i < calls.count && chain.outcome != UNSURE; i++) {
        struct chain way = follow_call(search, entry.image, &calls.items[i]);
        if (way.outcome == ONE_WAY)
            add_jump(search, &way, (struct code_place){entry.image, calls.items[i].site});
        add_way(&chain, way);
    }
    search->depth--;
    /* Nothing shows how often a loop on the way was taken. */
    return step->is_reentered && chain.outcome == ONE_WAY ? unsure : chain;
}

static struct chain follow_function(struct search *search, struct code_place entry)
{
    if (!entry.address || search->visits++ >= MAX_VISITS || search->depth == MAX_DEPTH)
        return unsure;
    if (is_same_place(entry, search->goal))
        return (struct chain){ONE_WAY};
    for (struct step *step = search->path; step < search->path + search->depth; step++)
        if (is_same_place(step->entry, entry)) {
            step->is_reentered = true;
            return (struct chain){NO_WAY};
        }
    return follow_tail_calls(search, entry);
}

static bool is_definition_of(struct image *image, const struct function_reference *definition,
                             const struct function_reference *call)
{
    if (!definition->entry || (definition->is_global && !call->identity))
        return true;
    struct references function = call_graph_function(image, definition->entry);
    return function.count && function.items->identity == call->identity;
}

static bool assume_binding(struct search *search, struct image *image, const char *symbol)
{
    if (search->binding_count == LENGTH(search->bindings))
        return false;
    search->bindings[search->binding_count++] = (struct binding){image, symbol};
    return true;
}

/* Follows each function of the image that the call can mean. False if there is none. */
static bool follow_definitions(struct search *search, struct image *image,
                               const struct function_reference *call, struct chain *chain)
{
    struct references definitions = call_graph_definitions(image, call->symbol);
    bool is_defined = false;

    *chain = (struct chain){NO_WAY};
    for (size_t i = 0; i < definitions.count && chain->outcome != UNSURE; i++) {
        const struct function_reference *definition = &definitions.items[i];
        if (!is_definition_of(image, definition, call))
            continue;
        is_defined = true;
        add_way(chain,
                definition->is_global && !assume_binding(search, image, call->symbol)
                    ? unsure
                    : follow_function(search, (struct code_place){image, definition->entry}));
    }
    return is_defined;
}

/* A call into the goal's module is a way there, even if the rest of it cannot be followed, as in a
 * library without DWARF. */
static struct chain enter_goal_module(struct search *search, const struct function_reference *call)
{
    size_t binding_count = search->binding_count;
    struct chain chain;

    if (!follow_definitions(search, search->goal.image, call, &chain) || chain.outcome == UNSURE) {
        search->binding_count = binding_count;
        return (struct chain){ONE_WAY};
    }
    chain.beyond_import = chain.calls.count;
    return chain;
}

static bool has_global(struct image *image, const char *symbol)
{
    struct references definitions = call_graph_definitions(image, symbol);

    for (size_t i = 0; i < definitions.count; i++)
        if (definitions.items[i].is_global)
            return true;
    return false;
}

static struct chain follow_import(struct search *search, struct image *image,
                                  const struct function_reference *call)
{
    bool is_libc = function_stays_in_libc(call->symbol);
    struct chain chain;

    if (has_global(search->goal.image, call->symbol) ||
        (is_libc && has_global(search->goal.image, "free")))
        return image == search->goal.image ? unsure : enter_goal_module(search, call);
    if (is_libc)
        return (struct chain){NO_WAY};
    struct image *owner = search->images ? only_exporter(search->images, call->symbol) : NULL;
    return owner && follow_definitions(search, owner, call, &chain) ? chain : unsure;
}

static struct chain follow_call(struct search *search, struct image *image,
                                const struct function_reference *call)
{
    struct chain chain;

    if (call->entry || !call->symbol)
        return follow_function(search, (struct code_place){image, call->entry});
    if (follow_definitions(search, image, call, &chain))
        return chain;
    return call->identity ? unsure : follow_import(search, image, call);
}

/* The program's own definitions come before any library's. */
static bool are_bindings_certain(const struct search *search)
{
    for (size_t i = 0; i < search->binding_count; i++) {
        const struct binding *binding = &search->bindings[i];
        if (!is_same_text(binding->image->path, search->images->program) &&
            only_exporter(search->images, binding->symbol) != binding->image)
            return false;
    }
    return true;
}

static bool refers_to(const struct function_reference *call, const struct code_place places[2],
                      struct references function)
{
    if (call->entry)
        return function.count && places[0].image == places[1].image &&
               call->entry == function.items->entry;
    for (size_t i = 0; call->symbol && i < function.count; i++)
        if (function.items[i].symbol && symbol_is_variant(function.items[i].symbol, call->symbol))
            return true;
    return false;
}

/* NULL if several functions share the code, and so neither its name nor its calls are certain. */
static const char *sole_name(struct code_place place)
{
    const struct naming *naming = image_symbolize(place.image, place.address);

    return !naming || naming->rivals ? NULL : naming_outermost(naming)->function ?: "";
}

void tail_calls_between(const struct linked_images *images, const struct code_place places[2],
                        struct tail_calls *found)
{
    struct references call = call_graph_callee(places[1].image, places[1].address);

    found->count = 0;
    if (!call.count || (!call.items->entry && !call.items->symbol))
        return;
    struct references function = call_graph_function(places->image, places->address);
    if (refers_to(call.items, places, function))
        return;
    struct search search = {
        images, {places->image, function.count ? function.items->entry : 0}, sole_name(places[0])};
    if (!search.goal_name || !sole_name(places[1]))
        return;
    struct chain chain = follow_call(&search, places[1].image, call.items);
    if (chain.outcome == ONE_WAY && chain.calls.count && are_bindings_certain(&search))
        *found = chain.calls;
}

bool function_may_reenter_itself(struct code_place place)
{
    struct references function = call_graph_function(place.image, place.address);
    struct search search = {.goal = {place.image, function.count ? function.items->entry : 0}};

    return !function.count || !sole_name(place) ||
           follow_tail_calls(&search, search.goal).outcome != NO_WAY;
}

bool call_is_direct(const struct code_place places[2])
{
    struct references call = call_graph_callee(places[1].image, places[1].address);

    return call.count &&
           refers_to(call.items, places, call_graph_function(places->image, places->address)) &&
           sole_name(places[1]) && !function_may_reenter_itself(places[0]);
}
