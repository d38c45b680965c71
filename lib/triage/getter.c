#include "lib/triage/getter.h"

#include "lib/triage/evaluation.h"

enum { MAX_STEPS = 4096, MAX_FORKS = 6, MAX_RESULTS = 2 };
/* No code is here, so that it can stand for the method's caller. */
enum { CALLER = 8 };

struct search {
    const struct triage *triage;
    unsigned steps_left;
    bool has_failed;
    uint64_t results[MAX_RESULTS];
    size_t result_count;
};

/* libc++'s c_str() chooses between two places, and may do so by a conditional move, whose result is
 * unknown. This holds what tells such code from any other that chooses. */
struct path {
    struct evaluation evaluation;
    unsigned forks;
    uint64_t last_load;  /* the address of the latest word of data that was loaded */
    uint64_t last_value; /* and that word */
    bool is_tangled;     /* it has loads that do not lead one to the next, or makes a constant */
};

const char *libcxx_string_text(const struct triage *triage, uint64_t address)
{
    /* The first bit says whether the text is elsewhere. If not, the rest of its byte is a length.
     */
    bool is_big_endian = triage->snapshot->space.format.big_endian;
    uint64_t first = triage_number(triage, address, 1), size = triage->word_size;
    bool is_long = first & (is_big_endian ? 0x80 : 1);
    uint64_t length = is_long ? triage_word(triage, address + size) : first >> !is_big_endian,
             text = is_long ? triage_word(triage, address + 2 * size) : address + 1;

    return length && (is_long || length < 3 * size - 1) &&
                   triage_number(triage, text + length - 1, 1) &&
                   !triage_number(triage, text + length, 1)
               ? triage_text(triage, text, length)
               : NULL;
}

static void note_effects(struct path *path, const struct instruction *instruction)
{
    enum { LARGEST_OBJECT = 4096 };
    const struct triage *triage = path->evaluation.triage;

    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++) {
        if (effect->to == REGISTER_SCRATCH || effect->from == triage->unwinder->arch->sp ||
            effect->kind == EFFECT_STORE)
            continue;
        struct term address = evaluation_address(&path->evaluation, effect);
        if (effect->kind != EFFECT_LOAD) {
            path->is_tangled |=
                effect->kind != EFFECT_SET ||
                (!address.symbol && module_map_find(triage->modules, address.offset));
            continue;
        }
        path->is_tangled |= address.symbol || (path->last_load &&
                                               address.offset - path->last_value >= LARGEST_OBJECT);
        path->last_load = address.offset;
        path->last_value = triage_word(triage, address.offset);
    }
}

static void add_result(struct search *search, uint64_t result)
{
    for (size_t i = 0; i < search->result_count; i++)
        if (search->results[i] == result)
            return;
    if (search->result_count < MAX_RESULTS)
        search->results[search->result_count++] = result;
    else
        search->has_failed = true;
}

static void finish_path(struct search *search, const struct path *path)
{
    const struct triage *triage = search->triage;
    struct term result = path->evaluation.registers[triage->unwinder->arch->result_register];

    if (!result.symbol) {
        add_result(search, result.offset);
    } else if (!result.offset && path->last_load && !path->is_tangled && !path->forks) {
        add_result(search, path->last_value);
        add_result(search, path->last_load - 2 * triage->word_size + 1);
    } else {
        search->has_failed = true;
    }
}

static void leave_return_address(struct evaluation *evaluation, unsigned link, uint64_t address)
{
    if (link == REGISTER_NONE)
        evaluation_push(evaluation, (struct term){0, address});
    else
        evaluation->registers[link] = (struct term){0, address};
}

/* Calls are followed too, and each branch both ways. */
static void follow(struct search *search, struct path path, uint64_t at)
{
    struct evaluation *evaluation = &path.evaluation;

    while (at != CALLER && !search->has_failed) {
        const struct instruction *instruction = code_at(&search->triage->unwinder->code, at);
        if (!instruction || !search->steps_left-- || evaluation->has_failed ||
            IS_AMONG(instruction->flow, FLOW_SYSCALL, FLOW_STOP) ||
            (instruction->otherwise && ++path.forks > MAX_FORKS)) {
            search->has_failed = true;
            return;
        }
        if (instruction->otherwise)
            follow(search, path, instruction->otherwise);
        note_effects(&path, instruction);
        evaluation_execute(evaluation, instruction);
        at += instruction->size;
        if (instruction->flow == FLOW_CALL)
            leave_return_address(evaluation, instruction->link, at);
        if (instruction->flow == FLOW_NEXT)
            continue;
        struct term destination = evaluation->registers[REGISTER_SCRATCH];
        search->has_failed |= !instruction->target && destination.symbol;
        at = instruction->target ? instruction->target : destination.offset;
    }
    if (!search->has_failed)
        finish_path(search, &path);
}

/* The two results of libc++'s c_str() are just inside the string, and its third word. */
static const char *chosen_text(const struct triage *triage, uint64_t inside, uint64_t outside)
{
    uint64_t string = inside - 1;

    return string % triage->word_size == 0 &&
                   triage_word(triage, string + 2 * triage->word_size) == outside
               ? libcxx_string_text(triage, string)
               : NULL;
}

const char *getter_text(const struct triage *triage, uint64_t method, uint64_t object)
{
    const struct arch *arch = triage->unwinder->arch;
    struct search search = {triage, MAX_STEPS};
    struct path path = {0};

    evaluation_init(&path.evaluation, triage, (struct stack_window){0, UINT64_MAX}, NULL);
    if (arch->argument_register_count)
        path.evaluation.registers[arch->argument_registers[0]] = (struct term){0, object};
    else
        evaluation_push(&path.evaluation, (struct term){0, object});
    if (arch->entry_register)
        path.evaluation.registers[arch->entry_register] = (struct term){0, method};
    leave_return_address(&path.evaluation, arch->link, CALLER);
    follow(&search, path, method);

    if (search.has_failed)
        return NULL;
    if (search.result_count == 1)
        return triage_text(triage, search.results[0], MAX_MESSAGE_SIZE);
    return chosen_text(triage, search.results[0], search.results[1])
               ?: chosen_text(triage, search.results[1], search.results[0]);
}
