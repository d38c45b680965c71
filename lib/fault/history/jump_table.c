/* A switch, or a computed goto: the jump's destination is a formula over one entry of a table. */
#include "lib/fault/history/graph.h"
#include "lib/fault/history/replay.h"

enum { MAX_DEPTH = 12, MAX_COMPARISONS = 24 };

struct table_search {
    struct replay replay;
    const struct term *comparisons[MAX_COMPARISONS];
    size_t comparison_count;
};

/* The one load that a formula depends on, or NULL. */
static const struct term *entry_in(const struct term *term)
{
    for (int depth = 0; depth < MAX_DEPTH && term && term->base; depth++) {
        term = term->base;
        if (term->kind == TERM_LOAD)
            return term;
        if (term->right && term->right->base && term->left->base)
            return NULL;
        term = term->right && term->right->base ? term->right : term->left;
    }
    return NULL;
}

static struct fact value_with(const struct term *term, const struct term *entry, uint64_t value,
                              unsigned word_size)
{
    if (!term || !term->base)
        return term_fact(term, SURE, word_size);
    const struct term *base = term->base;
    struct fact fact =
        base == entry ? (struct fact){value, (uint8_t)word_size}
                      : term_compute(base, value_with(base->left, entry, value, word_size),
                                     value_with(base->right, entry, value, word_size), word_size);
    fact.value = low_bytes(fact.value + (uint64_t)term->offset, fact.size);
    return fact;
}

/* How many entries the check before the jump lets through; 0 if there is none. */
static uint64_t checked_count(const struct table_search *search, const struct term *index)
{
    for (size_t i = search->comparison_count; i-- > 0;) {
        const struct term *left = search->comparisons[i]->left,
                          *right = search->comparisons[i]->right;
        const struct term *limit = left->base ? right : left, *checked = left->base ? left : right;
        if (!limit->base && term_original(checked) == term_original(index))
            return (uint64_t)limit->offset + 1;
    }
    return 0;
}

static void run_to_jump(struct table_search *search, const struct graph *graph, const uint64_t *run,
                        size_t length, const struct machine *machine)
{
    struct replay *replay = &search->replay;
    uint64_t written = 0;

    for (size_t i = 0; i < length; i++) {
        const struct instruction *decoded = graph_node(graph, run[i])->decoded;
        written |= instruction_writes(decoded) |
                   (decoded->flow == FLOW_CALL ? ~replay->arch->preserved : 0);
    }
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (!(written & REGISTER_BIT(number)) &&
            value_is_sum(machine->registers[number], BASE_CONSTANT))
            replay->registers[number] =
                replay_offset(replay, replay->zero, machine->registers[number].offset);
    /* The table's address may wait in a slot of the frame, to which the program has no pointer. */
    replay->knows_all_taken = true;
    for (size_t i = 0; i < FRAME_REGISTER_COUNT; i++) {
        struct term *held = replay->registers[graph->frame_registers[i]];
        if (graph_node(graph, run[0])->frame[i].base && held->base)
            held->base->is_stack = true;
    }
    if (graph->toc)
        replay->registers[replay->arch->toc_register] =
            replay_offset(replay, replay->zero, (int64_t)graph->toc);
    for (size_t i = 0; i < length; i++, replay->moment++) {
        const struct instruction *instruction = tracer_detail(graph->tracer, run[i]);
        if (instruction &&
            (i + 1 == length || !instruction->otherwise || instruction->flow == FLOW_NEXT))
            replay_instruction(replay, instruction, run[i], false);
        else if (instruction)
            replay_effects(replay, instruction, instruction->effect_count);
        const struct term *tested = replay->registers[REGISTER_TESTED];
        if (tested && tested->kind == TERM_EXTENDED && tested->left->kind == TERM_DIFFERENCE &&
            search->comparison_count < MAX_COMPARISONS)
            search->comparisons[search->comparison_count++] = tested->left;
    }
}

/* With no check, the table ends at the first entry that leads out of the function. */
static bool is_case(const struct graph *graph, uint64_t jump, uint64_t target, bool is_checked)
{
    struct code *code = graph->tracer->code;

    if ((target ^ jump) & (code->arch->instruction_alignment - 1u) || !code_at(code, target))
        return false;
    if (target >= graph->bounds.start && target < graph->bounds.end &&
        jump >= graph->bounds.start && jump < graph->bounds.end)
        return true;
    struct function_bounds own = tracer_function(graph->tracer, jump);
    return own.known ? tracer_function(graph->tracer, target).entry == own.entry : is_checked;
}

static size_t read_targets(const struct table_search *search, const struct graph *graph,
                           uint64_t jump, uint64_t targets[MAX_JUMP_TARGETS])
{
    const struct term *destination = search->replay.registers[REGISTER_SCRATCH],
                      *entry = entry_in(destination);
    const struct term *index = entry ? entry->left->base : NULL;
    unsigned word_size = search->replay.word_size;
    size_t count = 0;
    uint64_t value;

    if (!index || search->replay.has_failed ||
        (index->kind == TERM_SCALED ? index->amount : 1) != entry->size)
        return 0;
    uint64_t limit = checked_count(search, index->kind == TERM_SCALED ? index->left : index);
    if (limit > MAX_JUMP_TARGETS || (!limit && entry->size < 4))
        return 0;
    for (; count < (limit ? limit : MAX_JUMP_TARGETS) &&
           tracer_read(graph->tracer,
                       low_bytes((uint64_t)entry->left->offset + count * entry->size, word_size),
                       entry->size, &value);
         count++) {
        struct fact target = value_with(destination, entry, value, word_size);
        if (target.size != word_size || !is_case(graph, jump, target.value, limit))
            break;
        targets[count] = target.value;
    }
    /* A check by "below" lets one fewer through. */
    return count + 1 < limit ? 0 : count;
}

/* A32 code can add to the pc, and so jump to one of a row of branches, or into an unrolled loop. */
static size_t list_row(const struct table_search *search, const struct graph *graph, uint64_t jump,
                       uint64_t targets[MAX_JUMP_TARGETS])
{
    const struct term *destination = search->replay.registers[REGISTER_SCRATCH];
    struct code *code = graph->tracer->code;
    const struct instruction *first = code_at(code, jump + 8), *instruction;
    size_t count = 0;

    if (!code->arch->mode_flag || !first || !destination || !destination->base ||
        (uint32_t)destination->offset - (jump + 8) + 64 > 128)
        return 0;
    for (uint64_t address = jump + 4;
         count < MAX_JUMP_TARGETS && (instruction = code_at(code, address)); address += 4) {
        if (count && first->flow == FLOW_JUMP && !instruction->target)
            break;
        targets[count++] = address;
        if (count > 1 && first->flow != FLOW_JUMP && instruction->flow != FLOW_NEXT)
            break;
    }
    return count;
}

size_t jump_table_read(struct graph *graph, const uint64_t *run, size_t length,
                       const struct machine *machine, uint64_t targets[MAX_JUMP_TARGETS])
{
    struct table_search search = {0};
    size_t count = 0;

    if (replay_init(&search.replay, graph->tracer)) {
        run_to_jump(&search, graph, run, length, machine);
        count = read_targets(&search, graph, run[length - 1], targets)
                    ?: list_row(&search, graph, run[length - 1], targets);
    }
    replay_deinit(&search.replay);
    return count;
}
