#include "report/threads.h"

#include "notes/bytes.h"
#include "report/frame.h"

#include <endian.h>
#include <linkhash.h>
#include <printbuf.h>
#include <string.h>

struct builder {
    struct inquest_process *process;
    /* Threads and recursion repeat frames, so each distinct one is made and serialised once. This
     * maps a struct frame to its JSON. */
    struct lh_table *frames;
    struct printbuf *scratch;
    bool is_dying;          /* of the frame that is being built */
    enum frame_trust trust; /* of every frame, in place of its own; usually none */
};

static unsigned long frame_hash(const void *key)
{
    return ((const struct frame *)key)->pc.value * 0x9e3779b97f4a7c15 >> 32;
}

/* Every byte counts, so a field that is added later does too. Texts and lists are compared by their
 * address: a frame with a list of its own equals no other. */
static int frame_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct frame)) == 0;
}

static void frame_release(struct lh_entry *entry)
{
    free(lh_entry_k(entry));
    json_object_put(lh_entry_v(entry));
}

static json_object *write_shared(struct builder *builder, const struct frame *frame)
{
    struct lh_entry *entry =
        lh_table_lookup_entry_w_hash(builder->frames, frame, frame_hash(frame));

    if (entry)
        return json_object_get(lh_entry_v(entry));
    json_object *object = frame_write(frame);
    struct frame *key = object ? malloc(sizeof *key) : NULL;
    if (key && lh_table_insert(builder->frames, memcpy(key, frame, sizeof *key), object) == 0)
        json_freeze(json_object_get(object));
    else
        free(key);
    return object;
}

static json_object *build_frame(struct builder *builder, const struct inquest_named_frame *named)
{
    const struct inquest_frame *machine = named->machine;
    const struct inquest_module *module =
        inquest_module_at(builder->process, machine->lookup_address);
    struct frame frame;

    memset(&frame, 0, sizeof frame); /* the padding too, for frame_equal() */
    frame.pc.value = machine->pc;
    frame.pc.is_known = true;
    if (module && !named->runtime) {
        frame.module = module->path;
        frame.offset.value = machine->pc - module->start;
        frame.offset.is_known = true;
    }
    frame.trust = builder->trust ?: frame_trust_of(machine->trust);
    frame.signal_trampoline = machine->signal_trampoline;
    frame.not_code = machine->not_code;
    frame.runtime = named->runtime;
    frame.internal = named->is_internal;
    frame.inferred = named->is_inferred;
    frame.order_inferred = named->is_order_inferred;
    frame.dying = builder->is_dying;
    frame.after_guess = machine->after_guess;
    frame.planted = machine->lookup_address == machine->pc && frame_has_return_address(&frame) &&
                    !frame.not_code;
    if (named->kind == INQUEST_FRAME_TAIL_CALL)
        frame_set_tail_call(&frame, named->module->path, named->jump - named->module->start);
    AUTO_JSON json_object *others = frame_set_names(&frame, named->location, named->same_code_as);
    return write_shared(builder, &frame);
}

/* A deep stack's frames that were left out come before its machine frame at `fold_at`. */
static void append_frame(struct builder *builder, json_object *frames,
                         const struct inquest_stack *stack, const struct inquest_named_frame *named)
{
    if (stack->folded && named->machine == &stack->frames[stack->fold_at] &&
        named[-1].machine != named->machine)
        json_append(frames, frame_write(&(struct frame){.folded = (int64_t)stack->folded,
                                                        .cycle = stack->cycle}));
    json_append(frames, build_frame(builder, named));
}

static json_object *build_frames(struct builder *builder, size_t thread,
                                 const struct inquest_stack *stack)
{
    json_object *frames = json_object_new_array_ext((int)stack->count + 1);
    const struct inquest_named_frame *named;
    const struct inquest_verdict *verdict = inquest_verdict(builder->process);
    size_t dying = verdict && verdict->thread == thread ? verdict->dying_frames : 0;

    for (size_t i = 0; (named = inquest_named_frame(builder->process, thread, i)); i++) {
        builder->is_dying = i < dying;
        append_frame(builder, frames, stack, named);
    }
    return frames;
}

static void append_hex(struct printbuf *out, const char *name, const uint8_t *bytes, size_t size)
{
    char text[64 + 2 * sizeof((struct inquest_register *)0)->bytes], *at = text;

    at = stpcpy(stpcpy(stpcpy(at, ",\""), name), "\":\"0x");
    for (; size > 1 && !*bytes; size--)
        bytes++;
    bytes_to_hex(bytes, size, at);
    size_t padding = *at == '0', digits = 2 * size - padding;
    at = (char *)memmove(at, at + padding, digits) + digits;
    *at++ = '"';
    printbuf_memappend(out, text, (int)(at - text));
}

static void append_register(void *out, const struct inquest_register *reg)
{
    if (strcmp(reg->name, "pc") != 0 && strcmp(reg->name, "sp") != 0)
        append_hex(out, reg->name, reg->bytes, reg->size);
}

/* As objects, the registers would take four fifths of the memory of a report with many threads. */
static json_object *build_registers(struct builder *builder, size_t index)
{
    struct inquest_thread thread = inquest_thread(builder->process, index);
    uint64_t pc = htobe64(thread.pc), sp = htobe64(thread.sp);
    struct printbuf *out = builder->scratch;

    printbuf_reset(out);
    append_hex(out, "pc", (uint8_t *)&pc, sizeof pc);
    append_hex(out, "sp", (uint8_t *)&sp, sizeof sp);
    inquest_each_register(builder->process, index, append_register, out);
    *out->buf = '{';
    return printbuf_strappend(out, "}") < 0 ? NULL : json_packed(out->buf, (size_t)out->bpos);
}

/* Reports have fewer reasons than the cursor: a table of an unknown version is as good as none. */
static void set_end(json_object *object, enum inquest_step end)
{
    json_set_text(
        object, "end",
        inquest_step_name(end == INQUEST_STEP_BAD_VERSION ? INQUEST_STEP_NO_UNWIND_INFO : end));
}

static json_object *build_thread(struct builder *builder, size_t index, bool crashed)
{
    const struct inquest_stack *stack = inquest_stack(builder->process, index);
    json_object *object = stack ? json_object_new_object() : NULL;

    if (!object)
        return NULL;
    json_set_number(object, "tid", inquest_thread(builder->process, index).tid);
    json_set_text(object, "name", inquest_thread_name(builder->process, index));
    json_set(object, "crashed", json_object_new_boolean(crashed));
    json_set_flag(object, "holds_gil", inquest_thread_holds_gil(builder->process, index));
    json_set(object, "registers", build_registers(builder, index));
    set_end(object, stack->end);
    json_set(object, "frames", build_frames(builder, index, stack));
    return object;
}

json_object *report_build_threads(struct inquest_process *process, size_t crashed)
{
    struct builder builder = {process, lh_table_new(256, frame_release, frame_hash, frame_equal),
                              printbuf_new()};
    json_object *threads = builder.frames && builder.scratch ? json_object_new_array() : NULL;
    bool has_crashed = inquest_thread(process, 0).crashed;

    for (size_t i = 0; threads && i < inquest_info(process)->thread_count; i++) {
        size_t index = i ? i - (i <= crashed) : crashed;
        if (!json_append(threads, build_thread(&builder, index, has_crashed && !i))) {
            json_object_put(threads);
            threads = NULL;
        }
    }
    if (builder.frames)
        lh_table_free(builder.frames);
    printbuf_free(builder.scratch);
    return threads;
}

static json_object *build_recorded_frames(struct builder *builder,
                                          const struct inquest_recorded_stack *stack)
{
    json_object *frames = json_object_new_array();

    for (size_t i = 0; i < stack->count; i++) {
        const struct inquest_frame *machine = &stack->frames[i];
        struct inquest_names names =
            inquest_name_frame(builder->process, machine, stack->count - i);
        for (size_t call = 0; call < names.count; call++)
            json_append(frames, build_frame(builder, &(struct inquest_named_frame){
                                                         .machine = machine,
                                                         .location = &names.locations[call],
                                                         .same_code_as = names.same_code_as}));
    }
    return frames;
}

json_object *report_build_recorded_stacks(struct inquest_process *process,
                                          const struct inquest_verdict *verdict)
{
    struct builder builder = {process, .trust = TRUST_SANITIZER};

    if (!verdict->stack_count ||
        !(builder.frames = lh_table_new(64, frame_release, frame_hash, frame_equal)))
        return NULL;
    json_object *stacks = json_object_new_array();
    for (size_t i = 0; i < verdict->stack_count; i++) {
        json_object *stack = json_append(stacks, json_object_new_object());
        json_set_text(stack, "role", verdict->stacks[i].role);
        json_set_text(stack, "label", verdict->stacks[i].label);
        json_set(stack, "frames", build_recorded_frames(&builder, &verdict->stacks[i]));
    }
    lh_table_free(builder.frames);
    return stacks;
}

json_object *report_build_goroutines(struct inquest_process *process)
{
    struct builder builder = {process};
    const struct inquest_goroutine *goroutine;

    if (!inquest_goroutine(process, 0) ||
        !(builder.frames = lh_table_new(64, frame_release, frame_hash, frame_equal)))
        return NULL;
    json_object *goroutines = json_object_new_array();
    for (size_t i = 0; (goroutine = inquest_goroutine(process, i)); i++) {
        json_object *object = json_append(goroutines, json_object_new_object());
        json_set_number(object, "id", (int64_t)goroutine->id);
        json_set_text(object, "state", goroutine->state);
        json_set_number(object, "count", (int64_t)goroutine->count);
        set_end(object, goroutine->stack->end);
        json_object *frames = json_set(object, "frames", json_object_new_array());
        for (size_t j = 0; j < goroutine->frame_count; j++)
            append_frame(&builder, frames, goroutine->stack, &goroutine->frames[j]);
    }
    lh_table_free(builder.frames);
    return goroutines;
}

size_t thread_index_in(struct inquest_process *process, json_object *thread)
{
    size_t index = inquest_info(process)->thread_count - 1;

    while (index && inquest_thread(process, index).tid != json_get_number(thread, "tid"))
        index--;
    return index;
}
