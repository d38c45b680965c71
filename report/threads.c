#include "report/threads.h"

#include "notes/bytes.h"

#include <endian.h>
#include <linkhash.h>
#include <printbuf.h>
#include <string.h>

enum { MAX_RIVALS = 8 };

struct builder {
    struct inquest_process *process;
    /* Threads and recursion repeat frames, so each distinct one is made and serialised once. This
     * maps a struct inquest_frame to its entries, one for each inlined call. */
    struct lh_table *frames;
    struct printbuf *scratch;
};

void report_set_location(json_object *frame, const struct inquest_location *location)
{
    json_set_text(frame, "function", location->function);
    json_set_text(frame, "file", location->file);
    if (location->line)
        json_set_number(frame, "line", location->line);
    json_set_flag(frame, "inlined", location->inlined);
}

void report_set_rivals(json_object *frame, const struct inquest_names *names)
{
    json_object *list =
        names->same_code_as ? json_set(frame, "same_code_as", json_object_new_array()) : NULL;

    for (size_t i = 0; list && names->same_code_as[i] && i < MAX_RIVALS; i++)
        json_append(list, json_text(names->same_code_as[i]));
}

static json_object *build_entries(struct inquest_process *process,
                                  const struct inquest_frame *frame,
                                  const struct inquest_names *names)
{
    const struct inquest_module *module = inquest_module_at(process, frame->lookup_address);
    json_object *entries = json_object_new_array_ext(1);
    bool is_interrupted =
        frame->trust == INQUEST_TRUST_CONTEXT || frame->trust == INQUEST_TRUST_SIGNAL_FRAME;

    for (size_t i = 0; i < names->count; i++) {
        json_object *entry = json_append(entries, json_object_new_object());
        json_set(entry, "pc", json_address(frame->pc));
        if (module) {
            json_set_text(entry, "module", module->path);
            json_set(entry, "offset", json_address(frame->pc - module->start));
        }
        report_set_location(entry, &names->locations[i]);
        report_set_rivals(entry, names);
        json_set_text(entry, "trust", inquest_trust_name(frame->trust));
        json_set_flag(entry, "signal_trampoline", frame->signal_trampoline);
        json_set_flag(entry, "planted",
                      frame->lookup_address == frame->pc && !is_interrupted &&
                          !frame->signal_trampoline && !frame->not_code);
        json_set_flag(entry, "not_code", frame->not_code);
        json_set_flag(entry, "after_guess", frame->after_guess);
        if (entry)
            json_freeze(entry);
    }
    return entries;
}

static unsigned long frame_hash(const void *key)
{
    return ((const struct inquest_frame *)key)->pc * 0x9e3779b97f4a7c15 >> 32;
}

static int frame_equal(const void *left, const void *right)
{
    const struct inquest_frame *a = left, *b = right;

    return a->pc == b->pc && a->lookup_address == b->lookup_address && a->trust == b->trust &&
           a->signal_trampoline == b->signal_trampoline && a->after_guess == b->after_guess &&
           a->not_code == b->not_code;
}

static void frame_release(struct lh_entry *entry)
{
    json_object_put(lh_entry_v(entry));
}

/* `count` frames follow on from each other, this one first. */
static void add_frame(struct builder *builder, json_object *frames,
                      const struct inquest_frame *frame, size_t count)
{
    AUTO_JSON json_object *unshared = NULL;
    json_object *entries;

    if (!lh_table_lookup_ex(builder->frames, frame, (void **)&entries)) {
        struct inquest_names names = inquest_name_frame(builder->process, frame, count);
        entries = build_entries(builder->process, frame, &names);
        if (names.is_folded)
            unshared = entries;
        else
            lh_table_insert(builder->frames, frame, entries);
    }
    JSON_FOR_EACH (entry, entries)
        json_append(frames, json_object_get(entry));
}

static json_object *build_frames(struct builder *builder, const struct inquest_stack *stack)
{
    json_object *frames = json_object_new_array_ext((int)stack->count + 1);

    for (size_t i = 0; i < stack->count; i++) {
        if (stack->folded && i == stack->fold_at) {
            json_object *fold = json_append(frames, json_object_new_object());
            json_set_number(fold, "folded", (int64_t)stack->folded);
            if (stack->cycle)
                json_set_number(fold, "cycle", stack->cycle);
        }
        add_frame(builder, frames, &stack->frames[i],
                  (stack->folded && i < stack->fold_at ? stack->fold_at : stack->count) - i);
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

static json_object *build_thread(struct builder *builder, size_t index)
{
    const struct inquest_stack *stack = inquest_stack(builder->process, index);
    struct inquest_thread thread = inquest_thread(builder->process, index);
    json_object *object = stack ? json_object_new_object() : NULL;

    if (!object)
        return NULL;
    json_set_number(object, "tid", thread.tid);
    json_set(object, "crashed", json_object_new_boolean(thread.crashed));
    json_set(object, "registers", build_registers(builder, index));
    /* Reports have fewer reasons than the cursor: a table of an unknown version is as good as none.
     */
    json_set_text(object, "end",
                  inquest_step_name(stack->end == INQUEST_STEP_BAD_VERSION
                                        ? INQUEST_STEP_NO_UNWIND_INFO
                                        : stack->end));
    json_set(object, "frames", build_frames(builder, stack));
    return object;
}

json_object *report_build_threads(struct inquest_process *process)
{
    struct builder builder = {process, lh_table_new(256, frame_release, frame_hash, frame_equal),
                              printbuf_new()};
    json_object *threads = builder.frames && builder.scratch ? json_object_new_array() : NULL;

    inquest_symbolize_stacks(process);
    for (size_t i = 0; threads && i < inquest_info(process)->thread_count; i++)
        if (!json_append(threads, build_thread(&builder, i))) {
            json_object_put(threads);
            threads = NULL;
        }
    if (builder.frames)
        lh_table_free(builder.frames);
    printbuf_free(builder.scratch);
    return threads;
}
