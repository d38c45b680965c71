#include "lib/triage/own_fatal/used_arguments.h"

#include "lib/unwind/locator/paths.h"

#include <sys/param.h>

struct use_walk {
    struct walk walk;
    uint64_t last_return_address; /* of the call that the function is in */
    unsigned used_by_last;        /* of that call's arguments */
    unsigned used;
    bool passes_address; /* of an argument on the stack, which is what a va_list is on i386 */
};

/* `sp` is the stack pointer at the call. */
static struct value argument_in(const struct arch *arch, const struct machine *machine,
                                struct value sp, unsigned number)
{
    if (number < arch->argument_register_count)
        return machine->registers[arch->argument_registers[number]];
    sp.offset += arch->stack_arguments_offset +
                 (number - arch->argument_register_count) * arch_word_size(arch);
    return machine_load(machine, sp);
}

static void on_instruction(struct walk *walk, const struct path *path)
{
    struct use_walk *self = (struct use_walk *)walk;
    const struct arch *arch = walk->code->arch;
    const struct instruction *call = code_at(walk->code, path->address);

    if (call->flow != FLOW_CALL)
        return;
    struct callee callee = callee_of(walk->code, call->target);
    struct value entry_sp = value_sum(arch->sp, size_pushed_by_call(arch));
    struct value sp = path->machine.registers[arch->sp];
    unsigned count = arch->argument_register_count ?: MAX_ARGUMENTS;
    unsigned taken = callee.never_returns || callee.is_helper ? 0 : ~0u;
    struct machine entry;

    if (path->address + call->size == self->last_return_address)
        taken = self->used_by_last;
    /* Arguments on the stack are within the function's own frame. Few calls have many there. */
    int64_t room = sp.base == arch->sp ? -sp.offset / arch_word_size(arch) : MAX_ARGUMENTS;
    int64_t on_stack = MIN(MAX(room, 0), arch->argument_register_count ? 1 : MAX_ARGUMENTS);
    machine_init(&entry, arch, true);
    for (unsigned passed = 0; passed < arch->argument_register_count + on_stack; passed++) {
        struct value value = argument_in(arch, &path->machine, sp, passed);
        for (unsigned own = 0; taken >> passed & 1 && own < count; own++) {
            if (value_equal(value, argument_in(arch, &entry, entry_sp, own)))
                self->used |= 1u << own;
            self->passes_address |=
                !arch->argument_register_count &&
                value_equal(value, value_sum(arch->sp, (own + 2) * arch_word_size(arch)));
        }
    }
}

static bool on_call(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee)
{
    (void)call, (void)callee;
    return path->address != ((struct use_walk *)walk)->last_return_address;
}

static bool on_leave(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination)
{
    (void)walk, (void)path, (void)destination;
    return instruction->target;
}

unsigned used_arguments(struct call_arguments *arguments, unsigned used_by_callee)
{
    struct code *code = &arguments->triage->unwinder->code;
    struct use_walk self = {{code, &UNBOUNDED, on_instruction, on_call, on_leave},
                            arguments->position.in_call ? arguments->position.pc : 0,
                            used_by_callee};
    struct path start = {.address = arguments->entry};

    machine_init(&start.machine, code->arch, true);
    walk_reset(&self.walk);
    walk_from(&self.walk, &start);
    arguments->is_variadic |= self.passes_address;
    return self.used;
}
