#include "lib/triage/own_fatal/chain.h"

#include "lib/base/known_libraries.h"
#include "lib/triage/calls/call_values.h"
#include "lib/triage/known_frames.h"
#include "lib/triage/own_fatal/callers.h"
#include "lib/triage/own_fatal/traits.h"

#include <sys/param.h>

/* How many machine frames may belong to a library's way of dying; to a handler of the program's;
 * and to a reporter that can return. */
enum { LIBRARY_DEPTH = 32, HANDLER_DEPTH = 8, REPORTER_DEPTH = 3 };

typedef const struct inquest_named_frame *frame_pointer;

struct chain {
    struct triage *triage;
    frame_pointer first; /* of the program's own frames */
    frame_pointer end;   /* past the last that is sure, and not too far out */
    bool is_direct;      /* the first called abort() or raise() itself, or trapped */
};

static bool is_own(const struct chain *chain, frame_pointer frame)
{
    return frame < chain->end && frame_library(chain->triage, frame) == LIBRARY_NONE;
}

static frame_pointer next_own(const struct chain *chain, frame_pointer frame)
{
    while (frame < chain->end && !is_own(chain, frame))
        frame++;
    return frame;
}

/* A fault inside a fatal() is a bug of that function. */
static bool is_deliberate(const struct triage *triage)
{
    const char *cause = triage->verdict->cause;
    uint64_t pointer = 0;

    if (strcmp(cause, "illegal-instruction") != 0)
        return cause_is_deliberate(cause);
    triage_call(triage, 0, &pointer);
    const struct instruction *instruction = code_at(&triage->unwinder->code, pointer);
    return instruction && instruction->flow == FLOW_STOP;
}

/* Such as a handler for std::terminate(), which the runtime calls in the midst of its own frames.
 */
static frame_pointer past_handler(const struct chain *chain)
{
    for (frame_pointer frame = chain->first;
         frame < chain->end && frame->machine < chain->first->machine + HANDLER_DEPTH; frame++)
        if (function_is_among(frame->location->function, handler_callers) && !is_own(chain, frame))
            return next_own(chain, frame);
    return chain->first;
}

static bool is_last_call(const struct chain *chain, size_t index)
{
    struct outcome outcome = {0};
    uint64_t next;
    const struct instruction *call = triage_call(chain->triage, index, &next);

    if (!call || !call->target)
        return false;
    struct function_bounds bounds = triage_function_bounds(chain->triage, next - call->size);
    if (!bounds.known || next < bounds.end)
        outcome_explore(&outcome, chain->triage, &(struct dead_ends){0}, next);
    return !outcome.calls;
}

/* False if a tail call through a pointer lies between, as when a test's runner has left. */
static bool calls_directly(const struct chain *chain, frame_pointer caller)
{
    struct code *code = &chain->triage->unwinder->code;
    uint64_t next;
    const struct instruction *call =
        triage_call(chain->triage, frame_index(chain->triage, caller), &next);

    if (!call || caller[-1].kind == INQUEST_FRAME_TAIL_CALL)
        return call;
    uint64_t inside = arch_code_address(code->arch, caller[-1].machine->lookup_address) +
                      (next - caller->machine->pc);
    struct function_bounds callee = triage_function_bounds(chain->triage, inside);
    struct position start = {callee.entry ?: callee.start};
    uint64_t target = locator_call_target(code, call);
    return callee.known && target &&
           (target == start.pc || locator_reach(code, target, start) == REACH_YES);
}

/* A reporter that serves warnings too can return, so its code proves nothing. But the macro that
 * calls it passes its own place in the source. */
static frame_pointer past_reporter(const struct chain *chain)
{
    frame_pointer past = chain->first;
    const struct inquest_frame *asked = past->machine;

    for (frame_pointer frame = past;
         is_own(chain, frame) && frame->machine <= chain->first->machine + REPORTER_DEPTH;
         frame++) {
        if (function_is_among(frame->location->function, fatal_reporters))
            past = frame + 1;
        if (frame->machine == asked || frame->kind == INQUEST_FRAME_TAIL_CALL)
            continue;
        if (asked != chain->first->machine &&
            !is_last_call(chain, (size_t)(asked - chain->triage->frames)))
            break;
        asked = frame->machine;
        if (frame > past && calls_directly(chain, frame) &&
            passes_own_location(chain->triage, frame))
            past = frame;
    }
    return past;
}

static void add_dead_end(const struct chain *chain, frame_pointer frame, struct dead_ends *ends)
{
    uint64_t next;
    const struct instruction *call =
        triage_call(chain->triage, frame_index(chain->triage, frame), &next);

    if (call && frame->kind != INQUEST_FRAME_TAIL_CALL && ends->count < MAX_DEAD_ENDS) {
        ends->targets[ends->count] = call->target;
        ends->return_addresses[ends->count++] = next;
    }
}

/* A process's or a thread's body may be declared noreturn too, and fail a check of its own. */
static bool made_failed_check(const struct chain *chain, frame_pointer frame)
{
    if (frame == chain->first)
        return !chain->is_direct && strcmp(chain->triage->verdict->cause, "assertion") == 0;
    return frame[-1].kind != INQUEST_FRAME_INLINED && frame->kind != INQUEST_FRAME_TAIL_CALL &&
           passes_own_location(chain->triage, frame);
}

/* Of a run of functions that cannot return, those count that lie within one that is plainly made
 * for dying. The others may be an event loop, or a bug that always ends in abort(). */
static frame_pointer past_fatal_functions(const struct chain *chain, frame_pointer start)
{
    struct dead_ends ends = {0};
    frame_pointer past = start;
    bool has_loop = false, is_sole_caller = false;

    for (frame_pointer frame = chain->first; frame < start; frame++)
        if (chain->is_direct && is_own(chain, frame))
            add_dead_end(chain, frame, &ends);
    for (frame_pointer frame = start; is_own(chain, frame) && is_own(chain, frame + 1); frame++) {
        if (frame > chain->first || chain->is_direct)
            add_dead_end(chain, frame, &ends);
        struct traits traits = traits_of(chain->triage, frame, frame + 1, &ends);
        if (!traits.cannot_return || (!traits.is_shared && made_failed_check(chain, frame)))
            break;
        has_loop |= traits.loops;
        /* It says the text itself, or hands it to a function that serves it alone. */
        bool says_text = chain->is_direct && traits.takes_text && (traits.calls || is_sole_caller);
        bool is_for_dying = has_loop ? traits.is_shared && !frame->location->inlined &&
                                           passes_literal(chain->triage, frame + 1)
                                     : traits.is_shared || traits.is_declared || says_text;
        is_sole_caller = !traits.is_shared && !traits.is_declared;
        if (is_for_dying) {
            past = frame + 1;
            has_loop = false;
        }
    }
    return past;
}

static struct chain chain_of(struct triage *triage)
{
    const struct thread_frames *thread = triage->crashed;
    struct chain chain = {triage, thread->named, thread->named};
    size_t depth =
        MIN(LIBRARY_DEPTH,
            stack_run_length(thread->stack, (size_t)(triage->frames - thread->stack->frames)));

    for (; chain.end < thread->named + thread->count; chain.end++) {
        const struct inquest_frame *machine = chain.end->machine;
        if (machine < triage->frames)
            chain.first++;
        else if (machine >= triage->frames + depth || machine->trust == INQUEST_TRUST_SCAN ||
                 machine->after_guess || machine->signal_trampoline || machine->not_code)
            break;
    }
    frame_pointer innermost = chain.first;
    chain.first = next_own(&chain, innermost);
    chain.is_direct = chain.first == innermost ||
                      function_is_among(chain.first[-1].location->function, signal_senders);
    return chain;
}

void find_dying_frames(struct triage *triage)
{
    if (!is_deliberate(triage))
        return;
    struct chain chain = chain_of(triage);
    if (chain.first == chain.end)
        return;

    frame_pointer past = chain.is_direct ? past_handler(&chain) : chain.first;
    if (past == chain.first && chain.is_direct)
        past = past_reporter(&chain);
    past = past_fatal_functions(&chain, past);
    /* A managed runtime's rule may have found more. */
    if (past != chain.first && past != chain.end)
        triage->verdict->dying_frames =
            MAX(triage->verdict->dying_frames, (size_t)(past - triage->crashed->named));
}
