/* Input: see program.h. The code is the program's memory too, and gives the registers. */
#include "lib/fault/history/history.h"

#include "tests/fuzz/program.h"

static bool find_mapping(void *program, uint64_t address, struct segment *mapping)
{
    *mapping = (struct segment){BASE, BASE + bytes_left(&((struct program *)program)->bytes), PF_R};
    return address >= mapping->start && address < mapping->end;
}

static bool has_handlers(void *program, uint64_t address)
{
    (void)address;
    return ((struct program *)program)->flags & HAS_HANDLERS;
}

static bool is_register(unsigned number)
{
    return number < DETAILED_REGISTER_COUNT || number == REGISTER_NONE;
}

static void check_detail(const struct instruction *detail)
{
    assert(detail->effect_count <= MAX_EFFECTS);
    for (const struct effect *effect = detail->effects;
         effect < detail->effects + detail->effect_count; effect++)
        assert(is_register(effect->to) &&
               (is_register(effect->from) || effect->from == REGISTER_UNKNOWN) &&
               (is_register(effect->other) || effect->other == REGISTER_UNKNOWN));
}

static void follow(struct history_request *request)
{
    struct possible_ways possible;
    struct history *history = history_decide(request, &possible);

    if (!history)
        return;
    /* Every step leads to an earlier term, so the way ends. */
    unsigned steps = 0;
    for (struct way way = way_start(history); way.term; way_step_back(history, &way))
        assert(steps++ < history->replay.term_count && way.term->moment < history->count);
    history_destroy(history);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct program program;
    struct code code = program_read(&program, data, size);
    struct tracer tracer = {&code, find_mapping, has_handlers, true};
    struct history_request request = {.is_in_call = program.position.in_call};

    for (uint64_t address = program.bounds.start; address < program.bounds.end;
         address += code.arch->instruction_alignment)
        if (tracer_detail(&tracer, address))
            check_detail(tracer_detail(&tracer, address));
    request.graph = graph_create(&tracer, program.bounds.start, program.position.pc);
    request.end = request.graph ? graph_node(request.graph, program.position.pc) : NULL;
    if (request.end && request.end->dominator) {
        struct bytes values = program.bytes;
        for (unsigned number = 0; number < code.arch->general_count; number++)
            request.registers[number] =
                (struct fact){bytes_word(&values), (uint8_t)arch_word_size(code.arch)};
        for (uint8_t number = 0; number < code.arch->general_count; number += 3) {
            request.subject = (struct subject){SUBJECT_REGISTER, number, .role = number % 2,
                                               .tie_break = TIE_LEFT};
            follow(&request);
        }
    }
    tracer_deinit(&tracer);
    code_deinit(&code);
    return 0;
}
