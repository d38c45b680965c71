#include "lib/unwind/locator/paths.h"

#include "lib/base/array.h"

#include <sys/param.h>

enum { MAX_JUNCTIONS = 8192, MAX_STEPS = 200000 };

struct junction {
    struct path path;
    uint64_t call_before; /* the return address of a call that falls into it, or 0 */
    bool queued;
};

/* Kept from one walk to the next, since a frame can take dozens of them. */
struct trace_pool {
    struct table by_address;
    ARRAY(struct junction *) all;
    size_t used;
    ARRAY(struct junction *) queue;
};

static void pool_release(void *object)
{
    struct trace_pool *pool = object;

    table_deinit(&pool->by_address);
    free(pool->all.items);
    free(pool->queue.items);
}

void walk_reset(struct walk *walk)
{
    struct code *code = walk->code;

    if (!code->pool && (code->pool = ARENA_NEW(&code->arena, struct trace_pool)) &&
        !arena_defer(&code->arena, pool_release, code->pool))
        code->pool = NULL;
    walk->finished = walk->incomplete = !code->pool;
    walk->sp_conflict = walk->stale = false;
    walk->budget = MAX_STEPS;
    if (code->pool) {
        table_deinit(&code->pool->by_address);
        code->pool->used = code->pool->queue.count = 0;
    }
}

static struct junction *junction_create(struct walk *walk, const struct path *path)
{
    struct trace_pool *pool = walk->code->pool;

    if (pool->used == pool->all.count) {
        struct junction *fresh =
            pool->used < MAX_JUNCTIONS ? ARENA_NEW(&walk->code->arena, struct junction) : NULL;
        if (!fresh || !ARRAY_PUSH(&pool->all, fresh))
            return NULL;
    }
    struct junction *junction = pool->all.items[pool->used++];
    junction->path = *path;
    junction->call_before = 0;
    junction->queued = false;
    return table_put(&pool->by_address, path->address, junction) ? junction : NULL;
}

static bool is_noreturn_call(const struct walk *walk, uint64_t return_address)
{
    for (size_t i = 0; i < walk->noreturn_call_count; i++)
        if (walk->noreturn_calls[i] == return_address)
            return true;
    return false;
}

/* Compiled code has one frame layout at each instruction. Two paths that disagree on it mean a
 * frame that grows in a loop, or else that one of them fell out of a call that never returns. */
static void check_agreement(struct walk *walk, const struct junction *junction,
                            const struct path *path)
{
    unsigned sp = walk->code->arch->sp;
    struct value here = junction->path.machine.registers[sp], other = path->machine.registers[sp];

    if (!here.kind || !value_is_sum(other, here.base) || here.offset == other.offset)
        return;
    if (junction->call_before && walk->noreturn_call_count < MAX_NORETURN_CALLS) {
        walk->noreturn_calls[walk->noreturn_call_count++] = junction->call_before;
        walk->finished = walk->stale = true;
    } else {
        walk->sp_conflict = true;
    }
}

static void merge_at_junction(struct walk *walk, const struct path *path, uint64_t call_before)
{
    struct trace_pool *pool = walk->code->pool;
    struct junction *junction = table_get(&pool->by_address, path->address);
    bool changed = !junction;

    if (!junction && !(junction = junction_create(walk, path))) {
        walk->incomplete = true;
        return;
    }
    if (call_before)
        junction->call_before = call_before;
    if (!changed) {
        check_agreement(walk, junction, path);
        changed = machine_merge(&junction->path.machine, &path->machine);
        if (path->calls < junction->path.calls) {
            junction->path.calls = path->calls;
            junction->path.sp_at_first_call = path->sp_at_first_call;
        }
    }
    if (changed && !junction->queued)
        junction->queued = ARRAY_PUSH(&pool->queue, junction);
}

/* Fewest calls first, since those paths are the surest; then the lowest address, so that a loop
 * has settled before what follows it is run. */
static struct junction *take_next(struct trace_pool *pool)
{
    struct junction **best = NULL;

    ARRAY_FOR_EACH (entry, &pool->queue) {
        const struct path *path = &(*entry)->path;
        if (!best || (path->calls != (*best)->path.calls ? path->calls < (*best)->path.calls
                                                         : path->address < (*best)->path.address))
            best = entry;
    }
    if (!best)
        return NULL;
    struct junction *junction = *best;
    *best = pool->queue.items[--pool->queue.count];
    junction->queued = false;
    return junction;
}

/* True if the path runs straight on. */
static bool run_call(struct walk *walk, struct path *path, const struct instruction *call)
{
    const struct arch *arch = walk->code->arch;
    uint64_t next = path->address, target = call->target;
    struct path inside = *path;

    /* A call to the next instruction only reads the pc. */
    if (target == next) {
        machine_enter_call(&path->machine, arch, call, next);
        return true;
    }
    struct callee callee =
        callee_of(walk->code, walk->trusts_calls && call->link == arch->link ? 0 : target);
    machine_leave_call(&inside.machine, arch);
    if (!walk->on_call(walk, &inside, call, callee))
        return false;
    if (callee.is_helper) {
        machine_enter_call(&path->machine, arch, call, next);
        bool ran = run_straight(walk->code, &target, &path->machine);
        if (callee.diverts)
            walk->on_leave(walk, path, &(struct instruction){.flow = callee.diverts},
                           path->machine.registers[REGISTER_SCRATCH]);
        return ran && !callee.diverts;
    }
    inside.address = code_skip_padding(walk->code, next);
    if (callee.never_returns || is_noreturn_call(walk, next) ||
        (bounds_hold(walk->bounds, next - 1) && !bounds_hold(walk->bounds, inside.address)))
        return false;
    if (!inside.calls++)
        inside.sp_at_first_call = inside.machine.registers[arch->sp];
    machine_apply(
        &inside.machine, arch,
        &(struct effect){EFFECT_SET, arch->sp, arch->sp, REGISTER_NONE, .amount = callee.pops},
        next);
    for (struct path padding = inside; walk->on_instruction && next < inside.address;
         next += code_at(walk->code, next)->size) {
        padding.address = next;
        walk->on_instruction(walk, &padding);
    }
    merge_at_junction(walk, &inside, path->address);
    return false;
}

static bool run_jump(struct walk *walk, struct path *path, const struct instruction *jump)
{
    struct value destination = jump->target ? value_sum(BASE_CONSTANT, (int64_t)jump->target)
                                            : path->machine.registers[REGISTER_SCRATCH];

    if (walk->on_leave(walk, path, jump, destination) && jump->target) {
        path->address = jump->target;
        merge_at_junction(walk, path, 0);
    }
    return false;
}

/* True if the path runs straight on. */
static bool run_instruction(struct walk *walk, struct path *path,
                            const struct instruction *instruction)
{
    const struct arch *arch = walk->code->arch;
    uint64_t address = path->address;

    if (instruction->otherwise) {
        machine_clobber(&path->machine, arch, instruction->clobbers & ~REGISTER_BIT(arch->sp),
                        address);
        path->address = instruction->otherwise;
        merge_at_junction(walk, path, 0);
    }
    machine_execute(&path->machine, arch, instruction, address);
    path->address = address + instruction->size;
    switch (instruction->flow) {
    case FLOW_NEXT:
        return true;
    case FLOW_SYSCALL:
        if (syscall_ends_thread(arch, &path->machine))
            return false;
        machine_clobber(&path->machine, arch,
                        REGISTER_BIT(arch->syscall_register) & ~arch->preserved, address);
        return true;
    case FLOW_CALL:
        return run_call(walk, path, instruction);
    case FLOW_STOP:
        return false;
    default:
        return run_jump(walk, path, instruction);
    }
}

static void run_path(struct walk *walk, struct path path)
{
    while (!walk->finished) {
        const struct instruction *instruction = code_at(walk->code, path.address);
        if (!instruction || !walk->budget) {
            walk->incomplete = true;
            return;
        }
        walk->budget--;
        if (walk->on_instruction)
            walk->on_instruction(walk, &path);
        if (!run_instruction(walk, &path, instruction))
            return;
        if (table_get(&walk->code->pool->by_address, path.address))
            return merge_at_junction(walk, &path, 0);
    }
}

void walk_from(struct walk *walk, const struct path *start)
{
    const struct junction *junction;

    if (!walk->finished)
        merge_at_junction(walk, start, 0);
    while (!walk->finished && (junction = take_next(walk->code->pool)))
        run_path(walk, junction->path);
}
