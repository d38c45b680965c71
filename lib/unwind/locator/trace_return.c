#include "lib/unwind/locator/paths.h"
#include "lib/unwind/locator/trace.h"

struct return_walk {
    struct walk walk;
    bool through_calls, found;
    struct row *row;
};

static bool on_call(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee)
{
    (void)path, (void)call;
    return callee.is_helper || ((struct return_walk *)walk)->through_calls;
}

static bool restores_from_stack(const struct machine *machine, unsigned number)
{
    return machine->registers[number].kind == VALUE_LOADED &&
           machine->registers[number].base != BASE_CONSTANT;
}

static bool clobbers_preserved(const struct arch *arch, const struct machine *machine)
{
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (arch->preserved & REGISTER_BIT(number) && !machine->registers[number].kind)
            return true;
    return false;
}

/* An indirect jump is a tail call if it goes through a fixed slot, or follows an epilogue. Any
 * other may be a jump table's. */
static bool is_tail_call(const struct arch *arch, const struct machine *machine,
                         struct value destination)
{
    struct value sp = machine->registers[arch->sp];

    if (destination.kind == VALUE_LOADED && destination.base == BASE_CONSTANT)
        return true;
    if ((value_is_sum(sp, arch->sp) && sp.offset <= 0) || clobbers_preserved(arch, machine))
        return false;
    if (arch->link != REGISTER_NONE)
        return restores_from_stack(machine, arch->link) &&
               (sp.base != BASE_ANCHOR || machine->anchor.kind);
    for (unsigned number = 0; number < arch->general_count; number++) {
        struct value value = machine->registers[number];
        if (arch->preserved & REGISTER_BIT(number) && value.kind == VALUE_LOADED &&
            value.base == sp.base && value.offset == sp.offset - arch_word_size(arch))
            return true;
    }
    return false;
}

/* A function that makes a call has a frame then, and an aligned one. A path that has fallen out of
 * a call into the next function returns without undoing any. */
static bool frame_fits_calls(const struct arch *arch, const struct path *path,
                             const struct machine *returned)
{
    struct value before = path->sp_at_first_call, after = returned->registers[arch->sp];

    if (!path->calls || !value_is_sum(before, after.base))
        return true;
    uint64_t size = (uint64_t)after.offset - (uint64_t)before.offset;
    return (int64_t)size > 0 && (arch->link != REGISTER_NONE || size % arch->stack_alignment == 0);
}

static bool on_leave(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination)
{
    struct return_walk *self = (struct return_walk *)walk;
    const struct arch *arch = walk->code->arch;
    struct machine machine = path->machine;

    if (instruction->target)
        return true;
    if (instruction->flow != FLOW_RETURN) {
        if (!is_tail_call(arch, &machine, destination))
            return false;
        /* The function jumped to will return in this one's stead. */
        struct value *sp = &machine.registers[arch->sp];
        destination = arch->link == REGISTER_NONE ? machine_load(&machine, *sp)
                                                  : machine.registers[arch->link];
        sp->offset = (int64_t)((uint64_t)sp->offset + size_pushed_by_call(arch));
    }
    self->found = frame_fits_calls(arch, path, &machine) &&
                  machine_row_from_return(&machine, arch, destination, self->row);
    walk->finished = self->found;
    return false;
}

static bool start_in_call(struct code *code, const struct function_bounds *bounds,
                          struct path *start)
{
    const struct instruction *call = code_call_before(code, start->address);
    const struct arch *arch = code->arch;

    if (!call || (bounds->known && !bounds_hold(bounds, code_skip_padding(code, start->address))))
        return false;
    struct callee callee = callee_of(code, call->target);
    machine_leave_call(&start->machine, arch);
    start->calls = 1;
    start->sp_at_first_call = start->machine.registers[arch->sp];
    start->machine.registers[arch->sp].offset = callee.pops;
    return !callee.never_returns;
}

bool trace_to_return(struct code *code, const struct function_bounds *bounds,
                     struct position position, bool through_calls, struct row *row)
{
    struct return_walk self = {{code, bounds, NULL, on_call, on_leave}, through_calls, .row = row};
    struct path start = {.address = position.pc};

    machine_init(&start.machine, code->arch, false);
    if (position.in_call && !(through_calls && start_in_call(code, bounds, &start)))
        return false;
    do {
        walk_reset(&self.walk);
        walk_from(&self.walk, &start);
    } while (self.walk.stale && !self.found);
    return self.found && !(self.walk.sp_conflict && row->cfa.base == code->arch->sp);
}
