#include "lib/unwind/locator/paths.h"
#include "lib/unwind/locator/trace.h"

enum { MAX_EXIT_STEPS = 32 };

struct exit_walk {
    struct walk walk;
    bool exits;
};

static void on_instruction(struct walk *walk, const struct path *path)
{
    const struct instruction *instruction = code_at(walk->code, path->address);
    struct machine machine = path->machine;

    machine_execute(&machine, walk->code->arch, instruction, path->address);
    if (instruction->flow == FLOW_SYSCALL && syscall_ends_thread(walk->code->arch, &machine))
        ((struct exit_walk *)walk)->exits = true;
}

static bool on_call(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee)
{
    (void)path, (void)call, (void)callee;
    walk->incomplete = true;
    return false;
}

static bool on_leave(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination)
{
    (void)path, (void)destination;
    walk->incomplete |= !instruction->target;
    return true;
}

bool trace_to_thread_exit(struct code *code, uint64_t address)
{
    struct exit_walk self = {{code, &UNBOUNDED, on_instruction, on_call, on_leave}};
    struct path start = {.address = address};

    machine_init(&start.machine, code->arch, false);
    walk_reset(&self.walk);
    self.walk.budget = MAX_EXIT_STEPS;
    walk_from(&self.walk, &start);
    return self.exits && !self.walk.incomplete;
}
