/* From the stack's frames to what a history needs of them. */
#include "lib/fault/inquiry.h"
#include "lib/frames/state.h"

enum { MAX_PREFIXES = 4 };

const struct inquest_named_frame *inquiry_named_frame(const struct inquiry *inquiry, size_t frame)
{
    const struct fault_scene *scene = inquiry->scene;
    const struct thread_frames *thread = &scene->model->threads[scene->thread];

    if (frame >= stack_run_length(thread->stack, (size_t)(scene->frames - thread->stack->frames)))
        return NULL;
    const struct inquest_frame *machine = &scene->frames[frame];
    for (size_t i = 0;
         i < thread->count && machine->trust != INQUEST_TRUST_SCAN && !machine->after_guess; i++)
        if (thread->named[i].machine == machine && thread->named[i].kind <= INQUEST_FRAME_INLINED)
            return &thread->named[i];
    return NULL;
}

bool inquiry_read_frame(struct inquiry *inquiry, size_t frame, uint64_t *pc,
                        struct fact registers[REGISTER_COUNT])
{
    const struct inquest_named_frame *named = inquiry_named_frame(inquiry, frame);
    const struct inquest_cursor *cursor =
        named ? frame_state_cursor(inquiry->scene->model, named) : NULL;
    const struct frame *state = cursor ? cursor->frame : NULL;
    const struct arch *arch = inquiry->unwinder->arch;

    if (!state || state->signal || state->interrupted == (frame > 0))
        return false;
    uint64_t known = state->known & (frame ? arch->preserved | REGISTER_BIT(arch->sp) : UINT64_MAX);
    if (state->sp_estimated)
        known &= ~REGISTER_BIT(arch->sp);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers[number] =
            (struct fact){state->values[number],
                          known & REGISTER_BIT(number) ? (uint8_t)arch_word_size(arch) : 0};
    *pc = state->pc;
    return true;
}

struct graph *inquiry_graph(struct inquiry *inquiry, uint64_t entry, uint64_t address)
{
    struct function_bounds bounds = tracer_function(&inquiry->tracer, entry);

    /* A call within a module skips the two instructions that find the module's data. */
    if (inquiry->unwinder->arch->toc_register && bounds.known && entry == bounds.entry + 8)
        entry = bounds.entry;
    struct graph *graph = table_get(&inquiry->graphs, entry);
    if (graph && address >= graph->bounds.start && address < graph->bounds.end)
        return graph;
    graph = entry ? graph_create(&inquiry->tracer, entry, address) : NULL;
    return graph && table_put(&inquiry->graphs, entry, graph) ? graph : NULL;
}

/* The node that is the request's end. A call's bytes, read backward, may have lacked a prefix. */
static struct node *end_in(const struct graph *graph, const struct history_request *request)
{
    uint64_t next = request->end->address + request->end->decoded->size;
    struct node *end = graph ? graph_node(graph, request->end->address) : NULL;

    for (unsigned prefixes = 1; graph && !end && prefixes <= MAX_PREFIXES; prefixes++)
        end = graph_node(graph, request->end->address - prefixes);
    return end && end->dominator && end->address + end->decoded->size == next ? end : NULL;
}

static bool use_graph(struct history_request *request, struct graph *graph)
{
    struct node *end = end_in(graph, request);

    if (end) {
        request->graph = graph;
        request->end = end;
    }
    return end;
}

static bool use_own_function(struct inquiry *inquiry, struct history_request *request,
                             uint64_t address)
{
    struct function_bounds bounds = tracer_function(&inquiry->tracer, address);

    return bounds.known && use_graph(request, inquiry_graph(inquiry, bounds.entry, address));
}

bool inquiry_request_call(struct inquiry *inquiry, size_t frame, struct history_request *request)
{
    struct code *code = inquiry->tracer.code;
    uint64_t pc;

    *request = (struct history_request){.is_in_call = true,
                                        .thread_pointer = inquiry->request.thread_pointer};
    const struct instruction *call = inquiry_read_frame(inquiry, frame, &pc, request->registers)
                                         ? code_call_before(code, pc)
                                         : NULL;
    if (!call || !(request->graph = graph_of_instruction(&inquiry->tracer, pc - call->size)))
        return false;
    request->end = request->graph->nodes.items[0];
    request->subject.kind = SUBJECT_CALL_TARGET;
    /* The byte before it may be a prefix, which changes the register. Only the way there tells. */
    const struct instruction *longer = call->target ? NULL : code_at(code, pc - call->size - 1);
    if (longer && longer->flow == FLOW_CALL && longer->size == call->size + 1)
        use_own_function(inquiry, request, request->end->address);
    const struct instruction *detail = tracer_detail(&inquiry->tracer, request->end->address);
    request->effect_count = detail ? detail->effect_count : 0;
    return detail;
}

/* Where the call that the frame is in went, past any PLT entry; 0 if that is not known. */
static uint64_t call_target(struct inquiry *inquiry, size_t frame)
{
    unsigned word_size = arch_word_size(inquiry->unwinder->arch);
    struct history_request request;

    if (!inquiry_request_call(inquiry, frame, &request))
        return 0;
    /* The instruction alone may show it, with the registers that calls preserve. */
    struct fact target = history_subject_value(&request, LIKELY);
    if ((target.size != word_size || !target.value) &&
        use_own_function(inquiry, &request, request.end->address))
        target = history_subject_value(&request, LIKELY);
    return target.size == word_size ? target.value : 0;
}

static bool is_reached_from_start(const struct node *node)
{
    while (node->dominator && !node->is_hidden_entry)
        node = node->dominator;
    return !node->is_hidden_entry;
}

static bool use_call_target(struct inquiry *inquiry, uint64_t target,
                            struct history_request *request, uint64_t address)
{
    struct graph *graph = target ? inquiry_graph(inquiry, target, address) : NULL;
    const struct node *end = end_in(graph, request);

    return graph && end &&
           (graph->entry == tracer_function(&inquiry->tracer, address).entry ||
            is_reached_from_start(end)) &&
           use_graph(request, graph);
}

enum start inquiry_choose_graph(struct inquiry *inquiry, size_t caller,
                                struct history_request *request)
{
    uint64_t address = request->end->address;
    struct history_request call;
    uint64_t direct = inquiry_request_call(inquiry, caller, &call) ? call.end->decoded->target : 0;

    if (use_call_target(inquiry, direct, request, address))
        return START_AT_CALL;
    /* For a call through a pointer, the caller's history is put off until the trail needs it. */
    if (!direct && use_own_function(inquiry, request, address))
        return START_AT_FUNCTION;
    if (use_call_target(inquiry, call_target(inquiry, caller), request, address))
        return START_AT_CALL;
    return use_own_function(inquiry, request, address) ? START_AT_FUNCTION : START_NONE;
}
