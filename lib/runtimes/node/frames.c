/* The JavaScript functions that a machine frame holds. */
#include "lib/base/text.h"
#include "lib/runtimes/node/v8.h"

struct holder {
    struct v8 *v8;
    struct frame_model *model;
    struct inquest_named_frame frame; /* what its functions have in common */
};

static void add_function(struct holder *holder, uint64_t shared, int32_t position, bool is_inlined)
{
    struct inquest_location location = v8_locate(holder->v8, shared, position);
    struct inquest_named_frame frame = holder->frame;

    location.inlined = is_inlined;
    frame.is_internal =
        location.file ? text_starts_with(location.file, "node:") : !v8_script(holder->v8, shared);
    frame.is_inferred &= location.line || is_inlined;
    frame_model_add_runtime_frame(holder->model, frame, location);
}

static void add_optimised(struct holder *holder, const struct v8_code *code, uint64_t outermost)
{
    const struct inquest_frame *machine = holder->frame.machine;
    uint64_t address = machine->pc;

    if (machine->lookup_address != machine->pc) {
        struct v8_activation activations[V8_MAX_INLINING_DEPTH];
        struct v8_call call = v8_call_at(holder->v8, code, machine->pc);
        size_t count = v8_translate(holder->v8, code, call.state, activations);
        if (count && activations->shared == outermost) {
            while (count--)
                add_function(holder, activations[count].shared, activations[count].position, count);
            return;
        }
        address = call.returns_to - 1;
    }
    /* Elsewhere than at a call of JavaScript, there is only the table that V8 keeps for profilers.
     */
    holder->frame.is_inferred = true;
    struct v8_position position = v8_optimised_position(holder->v8, code, address);
    for (unsigned depth = 0; position.inlining >= 0 && depth < V8_MAX_INLINING_DEPTH; depth++) {
        int32_t in_script = position.in_script;
        uint64_t inlined = v8_leave_inlined(holder->v8, code, &position);
        if (!inlined)
            break;
        add_function(holder, inlined, in_script, true);
    }
    add_function(holder, outermost, position.inlining < 0 ? position.in_script : V8_NO_POSITION,
                 false);
}

static void add_functions(struct holder *holder, const struct v8_frame *frame)
{
    struct v8 *v8 = holder->v8;
    const struct inquest_frame *machine = holder->frame.machine;
    uint64_t shared = v8_frame_function(v8, frame);
    bool is_interrupted = machine->lookup_address == machine->pc;

    /* Finding the code is slow, and of use only for a function's frame or an interrupted one. */
    if (!shared && !is_interrupted)
        return;
    const struct v8_code *code = v8_code_at(v8, machine->lookup_address);
    bool runs_code = v8_frame_runs(v8, frame, code);
    if (code->tier > V8_BASELINE && (runs_code || (code->shared && is_interrupted))) {
        add_optimised(holder, code, code->shared ? code->shared : shared);
    } else if (runs_code) {
        add_function(holder, shared, v8_baseline_position(v8, code, machine->lookup_address),
                     false);
    } else if (shared && code->tier) {
        add_function(holder, shared, V8_NO_POSITION, false);
    } else if (shared) {
        /* The interpreter stores its place only before it makes a call. */
        holder->frame.is_inferred |= is_interrupted;
        add_function(holder, shared,
                     v8_interpreted_position(v8, v8_slot(v8, frame, V8_SLOT_BYTECODE),
                                             v8_slot(v8, frame, V8_SLOT_PLACE)),
                     false);
    }
}

/* Where V8 is in libnode.so, the event loop is in a library too, and `node` has only main(). */
static bool is_part_of_node(const struct v8 *v8, const struct module *module)
{
    const char *name = basename(module->info.path);

    return module == v8->module || module->original == v8->module || node_is_file_name(name) ||
           text_starts_with(name, "libuv.so");
}

bool v8_name_frame(struct runtime *runtime, struct frame_model *model, unsigned thread,
                   size_t index, struct inquest_names *names)
{
    struct v8 *v8 = (struct v8 *)runtime;
    const struct inquest_frame *machine = &model->threads[thread].stack->frames[index];
    const struct module *module = module_map_find(runtime->unwinder->map, machine->lookup_address);
    const struct v8_frame *frame = v8_stepped_frame(v8, machine);

    (void)names;
    if (frame)
        add_functions(
            &(struct holder){v8,
                             model,
                             {.thread = thread,
                              .machine = machine,
                              .runtime = "javascript",
                              .is_inferred = machine->trust == INQUEST_TRUST_CODE_ANALYSIS}},
            frame);
    return module ? is_part_of_node(v8, module) : frame || (!v8->layout && !machine->not_code);
}
