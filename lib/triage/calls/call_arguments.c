#include "lib/triage/calls/call_arguments.h"

#include "lib/base/known_code.h"
#include "lib/triage/calls/call_values.h"
#include "lib/unwind/locator/paths.h"
#include "lib/values/arguments.h"

#include <fnmatch.h>

enum { MAX_LINE = 1 << 20, MAX_PLACE_ARGUMENTS = 6 };

static bool find_stored(const struct triage *triage, size_t index, const struct machine *machine,
                        struct value wanted, uint64_t *value)
{
    const struct arch *arch = triage->unwinder->arch;
    uint64_t entry_sp = triage->frames[index + 1].sp - size_pushed_by_call(arch);

    for (const struct slot *slot = machine->slots; slot < machine->slots + machine->slot_count;
         slot++) {
        uint64_t address = entry_sp + (uint64_t)slot->offset;
        if (slot->base == arch->sp && value_equal(slot->value, wanted) &&
            address >= triage->frames[index].sp && memory_word(triage->modules, address, value))
            return true;
    }
    return false;
}

static bool find_in_registers(const struct triage *triage, size_t index,
                              const struct machine *machine, struct value wanted, uint64_t *value)
{
    for (unsigned number = 0; number < REGISTER_SPECIAL; number++)
        if (value_equal(machine->registers[number], wanted) &&
            triage_register(triage, index, number, value))
            return true;
    return false;
}

static void read_copies(struct call_arguments *arguments, const struct function_bounds *bounds)
{
    const struct triage *triage = arguments->triage;
    struct code *code = &triage->unwinder->code;
    size_t index = arguments->index;
    struct entry_trace trace;
    unsigned stored_in_a_row = 0;

    trace_from_entry(code, arguments->entry, bounds, arguments->position, 0, &trace);
    if (!trace.reached || trace.impossible)
        return;
    for (unsigned i = 0; i < code->arch->argument_register_count; i++) {
        struct value wanted = value_sum(code->arch->argument_registers[i], 0);
        uint64_t *copy = &arguments->copies[i];
        bool is_stored = find_stored(triage, index, &trace.machine, wanted, copy);
        stored_in_a_row = is_stored ? stored_in_a_row + 1 : 0;
        arguments->is_variadic = stored_in_a_row >= 2;
        if (is_stored || find_in_registers(triage, index, &trace.machine, wanted, copy))
            arguments->has_copy |= 1u << i;
    }
}

const char *symbol_at(const struct triage *triage, uint64_t pointer)
{
    uint64_t address = arch_code_address(triage->unwinder->arch, pointer);
    struct symbol symbol;

    return module_symbol_at(triage->modules, module_map_find(triage->modules, address), address,
                            &symbol)
               ? symbol.name
               : NULL;
}

/* Compilers mark a clone by a suffix, as in "fatal.constprop.0". */
static bool is_clone(const struct triage *triage, uint64_t entry)
{
    return function_is_among(symbol_at(triage, entry), WORDS("*.constprop", "*.isra", "*.part"));
}

static uint64_t target_of_caller(const struct triage *triage, size_t index)
{
    uint64_t return_address;
    const struct instruction *call = triage_call(triage, index + 1, &return_address);

    return call ? locator_call_target(&triage->unwinder->code, call) : 0;
}

const char *called_symbol(const struct triage *triage, size_t index)
{
    return symbol_at(triage, target_of_caller(triage, index));
}

struct call_arguments call_arguments_as_passed(const struct triage *triage, size_t index)
{
    return (struct call_arguments){triage, index, .is_direct = true, .is_gone = true,
                                   .is_clone = is_clone(triage, target_of_caller(triage, index))};
}

struct call_arguments call_arguments_read(const struct triage *triage, size_t index)
{
    struct code *code = &triage->unwinder->code;
    struct call_arguments arguments = {triage, index, .position = {triage->frames[index].pc}};
    struct position *position = &arguments.position;
    uint64_t target = target_of_caller(triage, index);

    position->in_call = index && triage_call(triage, index, &position->pc);
    /* Going back by two keeps the bit by which a pointer to Arm code tells its instruction set. */
    uint64_t inside = position->pc - (position->in_call ? 2 : 0);
    struct function_bounds bounds = triage_function_bounds(triage, inside);
    if (!bounds.known || !triage_call(triage, index + 1, &(uint64_t){0}))
        return arguments;

    struct function_bounds called = triage_function_bounds(triage, target);
    arguments.is_direct =
        called.known && (called.start == bounds.start || called.start == bounds.entry);
    /* Otherwise only a symbol gives the entry: the bounds may be of a part that was split off. */
    arguments.entry =
        arguments.is_direct ? target : code->function_at(code->reader.context, inside).entry;
    if (arguments.entry) {
        read_copies(&arguments, &bounds);
        arguments.is_clone = is_clone(triage, arguments.entry);
    }
    return arguments;
}

static bool argument_by_code(const struct call_arguments *arguments, unsigned number,
                             uint64_t *value)
{
    const struct triage *triage = arguments->triage;
    const struct arch *arch = triage->unwinder->arch;
    size_t caller = arguments->index + 1;
    uint64_t sp;

    if (arguments->earlier_call)
        return triage_register_argument(triage, caller, arguments->earlier_call, number, value);
    /* A tail call leaves its arguments in the same place. */
    if (number >= arch->argument_register_count)
        return !arguments->is_gone && caller < triage->frame_count &&
               triage_register(triage, caller, arch->sp, &sp) &&
               memory_word(triage->modules,
                           sp + arch->stack_arguments_offset +
                               (number - arch->argument_register_count) * triage->word_size,
                           value);
    if (arguments->is_direct && triage_call_argument(triage, caller, number, value))
        return true;
    *value = arguments->copies[number];
    return arguments->has_copy >> number & 1;
}

bool call_argument(const struct call_arguments *arguments, unsigned number, uint64_t *value)
{
    if (argument_by_code(arguments, number, value))
        return true;
    return arguments->named &&
           frame_argument_number(arguments->triage->model, arguments->named, number, value);
}

bool call_slice(const struct call_arguments *arguments, unsigned number, uint64_t slice[2])
{
    const struct triage *triage = arguments->triage;
    size_t size = triage->word_size;
    uint8_t bytes[2 * sizeof *slice];

    if (!arguments->named ||
        !frame_argument_bytes(triage->model, arguments->named, number, bytes, 2 * size))
        return call_argument(arguments, number, &slice[0]) &&
               call_argument(arguments, number + 1, &slice[1]);
    for (size_t i = 0; i < 2; i++)
        slice[i] = bytes_decode(bytes + i * size, size, triage->snapshot->space.format);
    return true;
}

const char *call_literal(const struct call_arguments *arguments, unsigned number)
{
    const struct triage *triage = arguments->triage;
    uint64_t address;

    if (!call_argument(arguments, number, &address) || triage_is_writable(triage, address) ||
        !module_map_find(triage->modules, address))
        return NULL;
    return triage_text(triage, address, MAX_MESSAGE_SIZE);
}

/* 0 if the argument cannot be one. */
static uint32_t line_argument(const struct call_arguments *arguments, unsigned number)
{
    uint64_t line;

    return number < MAX_PLACE_ARGUMENTS && call_argument(arguments, number, &line) &&
                   (uint32_t)line < MAX_LINE
               ? (uint32_t)line
               : 0;
}

static bool is_source_file(const char *text, const char *own_file)
{
    if (own_file)
        return strcmp(basename(text), basename(own_file)) == 0;
    return !strchr(text, ' ') && fnmatch("*.@([ch]?(c|h|pp|xx)|inc|[yl])", text, FNM_EXTMATCH) == 0;
}

struct passed_place call_place(const struct call_arguments *arguments,
                               const struct inquest_location *caller)
{
    bool has_literal = false;

    for (unsigned i = 0; i < MAX_PLACE_ARGUMENTS; i++) {
        const char *file = call_literal(arguments, i);
        has_literal |= file != NULL;
        if (!file || !is_source_file(file, caller->file))
            continue;
        uint32_t line = line_argument(arguments, i + 1) ?: line_argument(arguments, i - 1);
        if (line)
            return (struct passed_place){file, line, i};
    }
    for (unsigned i = 0; i < MAX_PLACE_ARGUMENTS && has_literal && caller->line; i++)
        if (line_argument(arguments, i) == caller->line)
            return (struct passed_place){caller->file, caller->line, i};
    return (struct passed_place){0};
}
