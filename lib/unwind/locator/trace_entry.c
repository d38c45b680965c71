#include "lib/unwind/locator/paths.h"
#include "lib/unwind/locator/trace.h"

#include <sys/param.h>

/* Without symbols, nothing further from the entry than this is taken for the same function. */
enum { MAX_FUNCTION_SIZE = 128 << 10 };

/* What holds at every place of one kind, such as at every call. */
struct merged_state {
    bool any;
    struct machine machine;
};

struct entry_walk {
    struct walk walk;
    uint64_t entry;
    struct function_bounds entry_bounds; /* of the entry, which a split-off part's bounds are not */
    struct position position;
    struct entry_trace *result;
    bool called, returned;
    bool suspect;      /* of having started in the middle of a function */
    uint64_t furthest; /* that the walk has got with a frame in place */
    struct merged_state framed_jumps, frameless_jumps, calls;
};

static void merge_state(bool *any, struct machine *into, const struct machine *machine)
{
    if (*any)
        machine_merge(into, machine);
    else
        *into = *machine;
    *any = true;
}

/* How far the stack pointer is below where it was at the entry; false if that is unknown. */
static bool frame_depth(const struct arch *arch, const struct machine *machine, int64_t *depth)
{
    *depth = (int64_t) - (uint64_t)machine->registers[arch->sp].offset;
    return value_is_sum(machine->registers[arch->sp], arch->sp);
}

static bool uses_callers_frame_pointer(struct code *code, const struct path *path)
{
    const struct instruction *instruction = code_at(code, path->address);
    unsigned fp = code->arch->fp;

    for (size_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind >= EFFECT_LOAD && instruction->effects[i].from == fp)
            return value_is_sum(path->machine.registers[fp], fp);
    return false;
}

static void on_instruction(struct walk *walk, const struct path *path)
{
    struct entry_walk *self = (struct entry_walk *)walk;
    int64_t depth;
    bool known = frame_depth(walk->code->arch, &path->machine, &depth);

    if (path->address == self->position.pc && !self->position.in_call)
        merge_state(&self->result->reached, &self->result->machine, &path->machine);
    if ((!known || depth > 0) && path->address - self->entry < MAX_FUNCTION_SIZE)
        self->furthest = MAX(self->furthest, path->address);
    self->result->impossible |= known && depth < 0;
    self->suspect |= uses_callers_frame_pointer(walk->code, path);
}

static bool on_call(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee)
{
    struct entry_walk *self = (struct entry_walk *)walk;
    const struct arch *arch = walk->code->arch;
    bool pushes = arch->link == REGISTER_NONE;
    struct row row;
    int64_t depth;

    if (path->address == self->position.pc && self->position.in_call)
        merge_state(&self->result->reached, &self->result->machine, &path->machine);
    if (callee.is_helper || (!pushes && call->link != arch->link))
        return true;
    bool known = frame_depth(arch, &path->machine, &depth);
    if (!machine_row_from_entry(&path->machine, arch, &row) || (known && !pushes && depth == 0)) {
        self->result->impossible |= !path->calls;
        return false;
    }
    /* gcc misaligns the stack for some local callees, but so does a run from mid-function. */
    if (known && (depth + size_pushed_by_call(arch)) % arch->stack_alignment)
        self->suspect |= !path->calls;
    else
        self->called = true;
    merge_state(&self->calls.any, &self->calls.machine, &path->machine);
    return true;
}

/* A return must go to the return address, with the stack as it was. Past a call, one that does
 * neither may just be the next function's, reached by falling out of a call that never returns. */
static void check_return(struct entry_walk *self, const struct path *path, struct value destination)
{
    const struct arch *arch = self->walk.code->arch;
    bool right_place = value_equal(destination, machine_entry_return_address(arch));
    struct value sp = path->machine.registers[arch->sp];
    int64_t depth;

    /* A stack pointer taken from a frame pointer that this run never set is the real function's. */
    if (!frame_depth(arch, &path->machine, &depth)) {
        self->result->impossible |= sp.kind == VALUE_SUM && sp.base < REGISTER_COUNT;
        return;
    }
    if (right_place && depth == -(int64_t)size_pushed_by_call(arch))
        self->returned = true;
    else
        self->result->impossible |= right_place || !path->calls;
}

static bool on_leave(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination)
{
    struct entry_walk *self = (struct entry_walk *)walk;
    const struct arch *arch = walk->code->arch;
    int64_t depth;
    bool frameless = frame_depth(arch, &path->machine, &depth) && depth == 0;

    if (instruction->target && walk->bounds->known)
        return bounds_hold(walk->bounds, instruction->target) ||
               bounds_hold(&self->entry_bounds, instruction->target) || !frameless;
    if (instruction->target)
        return true;
    if (instruction->flow == FLOW_RETURN ||
        value_equal(destination, machine_entry_return_address(arch))) {
        check_return(self, path, destination);
    } else {
        struct merged_state *jumps = frameless ? &self->frameless_jumps : &self->framed_jumps;
        merge_state(&jumps->any, &jumps->machine, &path->machine);
        self->result->incomplete = true;
    }
    return false;
}

/* Code that no visible jump leads to has the frame that the function's indirect jumps have. With
 * none of those, it is a landing pad, and has the frame of the calls. */
static void enter_hidden_block(struct entry_walk *self, uint64_t block)
{
    struct walk *walk = &self->walk;
    const struct merged_state *from = self->framed_jumps.any ? &self->framed_jumps
                                      : self->frameless_jumps.any && !self->calls.any
                                          ? &self->frameless_jumps
                                          : &self->calls;

    /* Without a symbol, nothing shows that a block past the furthest code is of this function. */
    if (from->any && (walk->bounds->known || block <= self->furthest))
        walk_from(walk, &(struct path){.machine = from->machine, .address = block, .calls = 1});
}

void trace_from_entry(struct code *code, uint64_t entry, const struct function_bounds *bounds,
                      struct position position, uint64_t block, struct entry_trace *result)
{
    struct entry_walk self = {
        .walk = {code, bounds, on_instruction, on_call, on_leave},
        .entry = entry,
        .entry_bounds = bounds->known && !bounds_hold(bounds, entry)
                            ? code->function_at(code->reader.context, entry)
                            : *bounds,
        .position = position,
        .result = result,
    };
    struct path start = {.address = entry};

    machine_init(&start.machine, code->arch, true);
    do {
        *result = (struct entry_trace){0};
        self.called = self.suspect = self.returned = self.framed_jumps.any =
            self.frameless_jumps.any = self.calls.any = false;
        self.furthest = 0;
        walk_reset(&self.walk);
        walk_from(&self.walk, &start);
        if (!result->reached && block && !self.walk.stale)
            enter_hidden_block(&self, block);
    } while (self.walk.stale);
    result->incomplete |= self.walk.incomplete;
    result->convincing = (self.returned || self.called) && !self.suspect;
}
