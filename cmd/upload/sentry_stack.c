#include "cmd/upload/sentry_stack.h"

#include "cmd/upload/sentry_text.h"
#include "cmd/upload/sentry_vars.h"
#include "report/render/phrases.h"
#include "report/runtime_code.h"

#include <string.h>

static json_object *build_note(const char *text)
{
    json_object *entry = json_object_new_object();

    json_set(entry, "function", sentry_format(SENTRY_MAX_NAME, "<%s>", text));
    json_set(entry, "in_app", json_object_new_boolean(false));
    return entry;
}

/* Where Sentry has the debug file, it replaces each frame that has an address by all the calls at
 * that address. That would repeat inlined calls, turn a tail call into its caller, and take the
 * mark off a guess. */
static bool may_be_symbolicated(json_object *thread, const struct frame *frame)
{
    return !frame_is_guess(frame) && frame_is_machine(frame) &&
           !(frame->index && thread_frame(thread, frame->index - 1).inlined);
}

static json_object *build_frame(json_object *used_modules, json_object *thread,
                                const struct frame *ours)
{
    if (ours->folded)
        return build_note(phrase_fold(ours).text);

    json_object *entry = json_object_new_object();
    const char *module = ours->module, *file = ours->file;
    const char *function = ours->function, *doubt = phrase_doubt(ours);
    bool has_address = may_be_symbolicated(thread, ours);
    json_object *vars = doubt || !has_address || ours->variables
                            ? json_set(entry, "vars", json_object_new_object())
                            : NULL;
    /* Our own entries must not pass for the program's variables. */
    const char *pc_key = ours->variables ? "[pc]" : "pc",
               *mark_key = ours->variables ? "[frame]" : "frame";

    json_set(has_address ? entry : vars, has_address ? "instruction_addr" : pc_key,
             ours->pc.is_known ? json_address(ours->pc.value) : NULL);
    /* Sentry has no mark of its own that every view shows. */
    if (frame_is_guess(ours))
        json_set(entry, "function",
                 sentry_format(SENTRY_MAX_NAME, "[guess] %s", phrase_function(ours)));
    else if (function || ours->signal_trampoline)
        json_set(entry, "function", sentry_text(phrase_function(ours), SENTRY_MAX_NAME));
    json_set_text(vars, mark_key, doubt ?: ours->tail_call ? "tail call" : NULL);
    sentry_add_vars(vars, ours->variables);
    json_set(entry, "package", sentry_text(module, SENTRY_MAX_NAME));
    json_set(entry, "abs_path", sentry_text(file, SENTRY_MAX_NAME));
    json_set(entry, "filename", sentry_text(file ? basename(file) : NULL, SENTRY_MAX_NAME));
    if (ours->line > 0)
        json_set_number(entry, "lineno", ours->line);
    json_set(entry, "in_app",
             json_object_new_boolean((module || ours->runtime) && !frame_is_runtime(ours)));
    json_set(entry, "platform", sentry_text(ours->runtime, SENTRY_MAX_NAME));
    if (module && ours->offset.is_known)
        json_object_object_add(used_modules, address_to_hex(frame_module_start(ours)).text, NULL);
    return entry;
}

json_object *sentry_stack(json_object *thread, size_t allowed, json_object *used_modules)
{
    struct frame ours = {0};
    size_t count = thread_frame_count(thread);
    json_object *stack = count ? json_object_new_object() : NULL;
    json_object *frames = json_set(stack, "frames", json_object_new_array());
    size_t outer = allowed / 4, inner = allowed - outer - 1;

    for (size_t i = count; i-- > 0;) {
        if (count > allowed && i == count - outer - 1) {
            json_append(frames, build_note("frames left out"));
            i = inner - 1;
        }
        ours = thread_frame(thread, i);
        json_append(frames, build_frame(used_modules, thread, &ours));
    }
    /* Sentry would take the first address for the thread's own pc, and not for a return address. */
    if (count && !may_be_symbolicated(thread, &ours))
        json_set_text(stack, "instruction_addr_adjustment", "all");
    return stack;
}
