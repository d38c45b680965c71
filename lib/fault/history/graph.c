#include "lib/fault/history/graph_builder.h"

enum { MAX_NODES = 60000 };

static struct stack_place stack_place_of(const struct arch *arch, struct value value)
{
    bool is_stack =
        value.kind == VALUE_SUM && value.offset == (int32_t)value.offset &&
        (value.base == arch->sp || value.base == BASE_ANCHOR || value.base >= BASE_FRESH);

    return is_stack ? (struct stack_place){value.base, (int32_t)value.offset}
                    : (struct stack_place){0};
}

static struct node *add_node(struct builder *builder, uint64_t address)
{
    struct graph *graph = builder->graph;
    struct node *node =
        graph->nodes.count < MAX_NODES ? ARENA_NEW(&graph->tracer->arena, struct node) : NULL;

    if (!node || !ARRAY_PUSH(&graph->nodes, node) ||
        !table_put(&graph->by_address, address, node)) {
        builder->has_failed = builder->walk.finished = true;
        return NULL;
    }
    *node = (struct node){address, code_at(builder->walk.code, address),
                          .order = (unsigned)graph->nodes.count,
                          .is_exceptional = builder->is_exceptional};
    return node;
}

static void on_instruction(struct walk *walk, const struct path *path)
{
    struct builder *builder = (struct builder *)walk;
    struct graph *graph = builder->graph;
    const struct arch *arch = walk->code->arch;
    struct node *known = graph_node(graph, path->address),
                *node = known ? known : add_node(builder, path->address);

    if (!node)
        return;
    /* The frame in a landing pad is a guess, so it must not replace what is known of other code. */
    for (size_t i = 0; i < FRAME_REGISTER_COUNT && node->is_exceptional == builder->is_exceptional;
         i++) {
        struct stack_place place =
            stack_place_of(arch, path->machine.registers[graph->frame_registers[i]]);
        bool agrees = place.base == node->frame[i].base && place.offset == node->frame[i].offset;
        node->frame[i] = !known || agrees ? place : (struct stack_place){0};
    }
    struct value toc = path->machine.registers[arch->toc_register];
    if (arch->toc_register && graph->nodes.count == 3 && value_is_sum(toc, arch->entry_register))
        graph->toc = graph->entry + (uint64_t)toc.offset;
}

static bool on_call(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee)
{
    struct builder *builder = (struct builder *)walk;

    (void)call;
    if (!builder->has_called && !callee.is_helper) {
        builder->in_call = path->machine;
        builder->has_called = true;
    }
    return true;
}

static bool on_leave(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination)
{
    struct builder *builder = (struct builder *)walk;
    struct node *node = graph_node(builder->graph, path->address - instruction->size);

    (void)destination;
    if (instruction->target || instruction->flow != FLOW_JUMP || !node ||
        node->decoded != instruction || node->leaves_indirectly)
        return true;
    node->leaves_indirectly = true;
    struct indirect_jump *jump = ARENA_NEW(&builder->graph->tracer->arena, struct indirect_jump);
    if (jump && ARRAY_PUSH(&builder->jumps, jump))
        *jump = (struct indirect_jump){node, path->machine};
    else
        builder->has_failed = true;
    return false;
}

static void walk_if_new(struct builder *builder, const struct machine *machine, uint64_t address)
{
    if (!graph_node(builder->graph, address))
        walk_from(&builder->walk,
                  &(struct path){.machine = *machine, .address = address, .calls = 1});
}

/* A call to the next instruction only reads the pc. */
static bool is_straight_call(const struct graph *graph, const struct node *node)
{
    const struct instruction *call = node->decoded;

    return call->flow == FLOW_CALL &&
           (call->target == node->address + call->size ||
            tracer_call_summary(graph->tracer, call->target).is_straight);
}

const struct node *node_before(const struct graph *graph, const struct node *node)
{
    for (unsigned size = 1; size < 16; size++) {
        const struct node *before = graph_node(graph, node->address - size);
        if (before && before->decoded->size == size)
            return before->decoded->flow == FLOW_NEXT || before->decoded->otherwise ||
                           is_straight_call(graph, before)
                       ? before
                       : NULL;
    }
    return NULL;
}

static void follow_jump_tables(struct builder *builder)
{
    struct graph *graph = builder->graph;
    uint64_t targets[MAX_JUMP_TARGETS], run[MAX_RUN];

    while (builder->jumps_followed < builder->jumps.count && !builder->walk.finished) {
        struct indirect_jump *jump = builder->jumps.items[builder->jumps_followed++];
        size_t first = MAX_RUN;
        for (const struct node *node = jump->node; node && first; node = node_before(graph, node))
            run[--first] = node->address;
        size_t count =
            jump_table_read(graph, run + first, MAX_RUN - first, &jump->machine, targets);
        jump->targets = arena_copy(&graph->tracer->arena, targets, count * sizeof *targets);
        jump->target_count = jump->targets ? count : 0;
        for (size_t i = 0; i < count; i++)
            walk_if_new(builder, &jump->machine, targets[i]);
    }
}

/* The way to an address may lead through a PLT entry. Other such ways are not worth walking. */
static void follow_pointers(struct builder *builder, uint64_t address)
{
    struct code *code = builder->walk.code;

    for (size_t i = 0; i < builder->jumps.count && !graph_node(builder->graph, address); i++) {
        struct indirect_jump *jump = builder->jumps.items[i];
        struct value slot = jump->machine.registers[REGISTER_SCRATCH];
        if (slot.kind != VALUE_LOADED || slot.base != BASE_CONSTANT ||
            !code->read_pointer(code->reader.context,
                                low_bytes((uint64_t)slot.offset, arch_word_size(code->arch)),
                                &jump->pointer))
            continue;
        jump->targets = &jump->pointer;
        jump->target_count = 1;
        walk_if_new(builder, &jump->machine, jump->pointer);
        follow_jump_tables(builder);
    }
}

const struct indirect_jump *unread_jump(const struct builder *builder)
{
    const struct indirect_jump *found = NULL;

    ARRAY_FOR_EACH (entry, &builder->jumps)
        if (!(*entry)->target_count &&
            bounds_hold(&builder->graph->bounds, (*entry)->node->address) &&
            (!found || (*entry)->node->frame->offset))
            found = *entry;
    return found;
}

/* Code that no edge leads to is a case of a table that was not found, a landing pad, or data. */
static void walk_hidden_code(struct builder *builder)
{
    struct graph *graph = builder->graph;
    struct code *code = builder->walk.code;

    for (uint64_t address = graph->bounds.start;
         address < graph->bounds.end && !builder->walk.finished;) {
        const struct instruction *instruction = code_at(code, address);
        if (instruction && !instruction->padding && instruction->flow != FLOW_STOP &&
            !graph_node(graph, address)) {
            const struct indirect_jump *jump = unread_jump(builder);
            builder->is_exceptional = !jump;
            if (jump || builder->has_called)
                walk_if_new(builder, jump ? &jump->machine : &builder->in_call, address);
            if (graph_node(graph, address))
                graph_node(graph, address)->is_hidden_entry = true;
            follow_jump_tables(builder);
        }
        uint64_t end =
            address + (instruction ? instruction->size : code->arch->instruction_alignment);
        /* Data can look like an instruction that overlaps the real one after it. */
        bool is_real = graph_node(graph, address) && !graph_node(graph, address)->is_hidden_entry;
        do
            address += code->arch->instruction_alignment;
        while (address < end && (is_real || !graph_node(graph, address)));
    }
}

static void graph_release(void *object)
{
    struct graph *graph = object;

    free(graph->nodes.items);
    table_deinit(&graph->by_address);
}

static void choose_frame_registers(const struct arch *arch, uint8_t registers[FRAME_REGISTER_COUNT])
{
    registers[0] = arch->sp;
    registers[1] = registers[2] = arch->fp;
    for (const struct frame_record *record = arch->frame_records; record && record->pointer;
         record++)
        if (record->pointer != arch->sp && record->pointer != arch->fp)
            registers[2] = record->pointer;
}

static struct graph *empty_graph(struct tracer *tracer)
{
    struct graph *graph = ARENA_NEW(&tracer->arena, struct graph);

    if (!graph || !arena_defer(&tracer->arena, graph_release, graph))
        return NULL;
    *graph = (struct graph){tracer, .start.frame = {{tracer->code->arch->sp}}};
    choose_frame_registers(tracer->code->arch, graph->frame_registers);
    return graph;
}

struct graph *graph_of_instruction(struct tracer *tracer, uint64_t address)
{
    struct builder builder = {{tracer->code}, empty_graph(tracer)};

    return builder.graph && code_at(tracer->code, address) && add_node(&builder, address)
               ? builder.graph
               : NULL;
}

struct graph *graph_create(struct tracer *tracer, uint64_t entry, uint64_t address)
{
    struct code *code = tracer->code;
    struct graph *graph = empty_graph(tracer);

    if (!graph)
        return NULL;
    graph->entry = entry;
    graph->bounds = tracer_function(tracer, address);

    struct builder builder = {
        {code, &graph->bounds, on_instruction, on_call, on_leave, !tracer_has_odd_calls(tracer)},
        graph};
    builder.has_handlers = tracer->has_handlers(code->reader.context, address);
    struct path start = {.address = entry};
    machine_init(&start.machine, code->arch, true);
    do {
        graph->nodes.count = builder.jumps.count = builder.jumps_followed = 0;
        builder.has_called = builder.is_exceptional = false;
        table_deinit(&graph->by_address);
        walk_reset(&builder.walk);
        walk_from(&builder.walk, &start);
        follow_jump_tables(&builder);
        follow_pointers(&builder, address);
        if ((builder.has_handlers || unread_jump(&builder)) && graph->bounds.known &&
            graph->bounds.end - graph->bounds.start < 16 * (uint64_t)MAX_NODES)
            walk_hidden_code(&builder);
    } while (builder.walk.stale && !builder.has_failed);
    graph_add_edges(&builder);
    free(builder.jumps.items);
    if (builder.has_failed || !builder.walk.budget)
        return NULL;
    graph_find_dominators(graph);
    return graph;
}

struct stack_place graph_stack_place(const struct graph *graph, const struct node *node,
                                     struct operand operand)
{
    for (size_t i = 0; i < FRAME_REGISTER_COUNT; i++)
        if (graph->frame_registers[i] == operand.reg && operand.offset == (int32_t)operand.offset)
            return (struct stack_place){node->frame[i].base,
                                        (int32_t)(node->frame[i].offset + operand.offset)};
    return (struct stack_place){0};
}
