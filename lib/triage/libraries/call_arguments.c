#include "lib/triage/libraries/call_arguments.h"

#include "lib/base/known_code.h"
#include "lib/frames/state.h"
#include "lib/unwind/locator/paths.h"
#include "lib/unwind/tables/cfi.h"

enum { MAX_FUNCTION_SIZE = 128 << 10 };

bool frame_register(const struct triage *triage, size_t index, unsigned number, uint64_t *value)
{
    struct inquest_named_frame frame = {.thread = triage->crashed->named->thread,
                                        .machine = &triage->frames[index]};
    struct inquest_value contents;

    if (!frame_state_register(triage->model, &frame, number, &contents))
        return false;
    *value = bytes_decode(contents.bytes, contents.size, triage->snapshot->space.format);
    return true;
}

/* In stripped code the unwind table still has each function's bounds, though not its entry: they
 * may be those of a part that was split off. */
static struct function_bounds bounds_at(const struct triage *triage, uint64_t pointer)
{
    struct code *code = &triage->unwinder->code;
    struct function_bounds bounds = code->function_at(code->reader.context, pointer);
    struct module *module = bounds.known ? NULL : module_map_find(triage->modules, pointer);
    struct image *image = module ? module_image(triage->modules, module) : NULL;
    struct cfi_table *table = image ? cfi_eh_frame(image) : NULL;
    struct fde fde;

    if (table && cfi_find_fde(table, pointer - module->bias, &fde) == INQUEST_STEP_FRAME)
        return (struct function_bounds){true, module->bias + fde.start, module->bias + fde.end};
    return bounds;
}

/* A frame's pc as a code pointer, which on Arm also tells the instruction set. */
static uint64_t code_pointer(const struct triage *triage, const struct inquest_frame *frame)
{
    struct code *code = &triage->unwinder->code;

    return code->arch->mode_flag ? frame->pc | (bounds_at(triage, frame->lookup_address).start & 1)
                                 : frame->pc;
}

static bool is_plain(const struct instruction *instruction)
{
    return instruction && instruction->flow == FLOW_NEXT && !instruction->otherwise;
}

/* Where the straight run of instructions that ends with the call starts. A jump into the run cuts
 * it short, since compilers let calls that differ in one argument share their last instructions. */
static uint64_t run_start(struct code *code, struct function_bounds bounds, uint64_t call)
{
    uint64_t start = bounds.start;

    for (uint64_t at = bounds.start; at < bounds.end;) {
        const struct instruction *instruction = code_at(code, at);
        at += instruction ? instruction->size : code->arch->instruction_alignment;
        if (!is_plain(instruction) && at > start && at <= call)
            start = at;
        if (instruction && instruction->target > start && instruction->target <= call)
            start = instruction->target;
    }
    return start;
}

/* What a register held when the run began, if one that calls preserve still tells. */
static bool base_value(const struct triage *triage, size_t caller, const struct machine *machine,
                       unsigned base, uint64_t *value)
{
    *value = 0;
    for (unsigned number = 0; base != BASE_CONSTANT && number < REGISTER_SPECIAL; number++)
        if (value_is_sum(machine->registers[number], base) &&
            frame_register(triage, caller, number, value)) {
            *value -= (uint64_t)machine->registers[number].offset;
            return true;
        }
    return base == BASE_CONSTANT;
}

static bool evaluate(const struct triage *triage, size_t caller, const struct machine *machine,
                     struct value symbolic, uint64_t *value)
{
    uint64_t mask = triage->unwinder->address_mask;

    if (symbolic.kind == VALUE_UNKNOWN ||
        !base_value(triage, caller, machine, symbolic.base, value))
        return false;
    *value = (*value + (uint64_t)symbolic.offset) & mask;
    if (symbolic.kind == VALUE_SUM)
        return true;
    /* Writable memory may have changed since it was read. */
    if (triage_is_writable(triage, *value) || !memory_word(triage->modules, *value, value))
        return false;
    *value = (*value + (uint64_t)symbolic.addend) & mask;
    return true;
}

static void read_at_call(const struct triage *triage, size_t caller, uint64_t call,
                         struct call_arguments *arguments)
{
    struct code *code = &triage->unwinder->code;
    struct function_bounds bounds = bounds_at(triage, call);
    const struct instruction *instruction;
    struct machine machine;

    if (!bounds.known || bounds.end - bounds.start > MAX_FUNCTION_SIZE)
        return;
    uint64_t at = run_start(code, bounds, call);
    machine_init(&machine, code->arch, false);
    for (; at < call && is_plain(instruction = code_at(code, at)); at += instruction->size)
        machine_execute(&machine, code->arch, instruction, at);
    for (unsigned i = 0; at == call && i < code->arch->argument_register_count; i++) {
        struct value value = machine.registers[code->arch->argument_registers[i]];
        if (evaluate(triage, caller, &machine, value, &arguments->values[i])) {
            arguments->known |= 1u << i;
            arguments->constants |= (unsigned)(value.base == BASE_CONSTANT) << i;
        }
    }
}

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
            frame_register(triage, index, number, value))
            return true;
    return false;
}

static void read_kept_copies(const struct triage *triage, size_t index,
                             const struct function_bounds *bounds, struct call_arguments *arguments)
{
    struct code *code = &triage->unwinder->code;
    const struct inquest_frame *frame = &triage->frames[index];
    struct position position = {code_pointer(triage, frame), frame->lookup_address != frame->pc};
    struct entry_trace trace;

    trace_from_entry(code, bounds->entry, bounds, position, 0, &trace);
    for (unsigned i = 0;
         trace.reached && !trace.impossible && i < code->arch->argument_register_count; i++) {
        struct value wanted = value_sum(code->arch->argument_registers[i], 0);
        uint64_t value;
        arguments->is_variadic = find_stored(triage, index, &trace.machine, wanted, &value);
        if (!(arguments->known >> i & 1) &&
            (arguments->is_variadic ||
             find_in_registers(triage, index, &trace.machine, wanted, &value))) {
            arguments->values[i] = value;
            arguments->known |= 1u << i;
        }
    }
}

/* Compilers mark a clone by a suffix, as in "fatal.constprop.0". */
static bool is_clone(const struct triage *triage, uint64_t entry)
{
    struct module *module = module_map_find(triage->modules, entry);
    struct image *image = module ? module_image(triage->modules, module) : NULL;
    struct symbol symbol;

    if (!image || !symbol_table_find(image_symbols(image), entry - module->bias, &symbol))
        return false;
    return function_is_among(symbol.name, WORDS("*.constprop", "*.isra", "*.part"));
}

struct call_arguments call_arguments_read(const struct triage *triage, size_t index)
{
    struct code *code = &triage->unwinder->code;
    const struct inquest_frame *frame = &triage->frames[index], *caller = frame + 1;
    struct call_arguments arguments = {0};

    if (index + 1 >= triage->frame_count || caller->trust == INQUEST_TRUST_SCAN ||
        caller->after_guess)
        return arguments;
    uint64_t return_address = code_pointer(triage, caller);
    const struct instruction *call = code_call_before(code, return_address);
    uint64_t target = call ? locator_call_target(code, call) : 0;
    struct function_bounds bounds = bounds_at(triage, frame->lookup_address),
                           called = bounds_at(triage, target);

    /* After a tail call, what the caller passed was for another function. */
    if (target && called.known && bounds.known &&
        (called.start == bounds.start || called.start == bounds.entry)) {
        read_at_call(triage, index + 1, return_address - call->size, &arguments);
        bounds.entry = bounds.entry ? bounds.entry : target;
    }
    if (bounds.known && bounds.entry) {
        read_kept_copies(triage, index, &bounds, &arguments);
        arguments.is_clone = is_clone(triage, bounds.entry);
    }
    arguments.on_stack = caller->sp + code->arch->stack_arguments_offset;
    return arguments;
}

bool call_argument(const struct triage *triage, const struct call_arguments *arguments,
                   unsigned number, uint64_t *value)
{
    unsigned in_registers = triage->unwinder->arch->argument_register_count;

    if (number >= in_registers)
        return arguments->on_stack &&
               memory_word(triage->modules,
                           arguments->on_stack + (number - in_registers) * triage->word_size,
                           value);
    *value = arguments->values[number];
    return arguments->known >> number & 1;
}
