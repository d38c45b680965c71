#include "report/report.h"

#include "report/signature.h"

#include <linkhash.h>
#include <string.h>

struct builder {
    struct inquest_process *process;
    /* Threads and recursion repeat frames, so each distinct one is made and serialised once. This
     * maps a struct inquest_frame to its entries, one for each inlined call. */
    struct lh_table *frames;
};

void report_set_location(json_object *frame, const struct inquest_location *location)
{
    json_set_text(frame, "function", location->function);
    json_set_text(frame, "file", location->file);
    if (location->line)
        json_set_number(frame, "line", location->line);
    json_set_flag(frame, "inlined", location->inlined);
}

static json_object *build_entries(struct inquest_process *process,
                                  const struct inquest_frame *frame)
{
    static const struct inquest_location nameless;
    const struct inquest_module *module = inquest_module_at(process, frame->lookup_address);
    json_object *entries = json_object_new_array_ext(1);
    bool is_interrupted =
        frame->trust == INQUEST_TRUST_CONTEXT || frame->trust == INQUEST_TRUST_SIGNAL_FRAME;
    size_t count = 1;
    /* Where nothing could run, any name would be that of data. */
    const struct inquest_location *locations =
        frame->not_code ? &nameless : inquest_symbolize(process, frame->lookup_address, &count);

    for (size_t i = 0; i < count; i++) {
        json_object *entry = json_append(entries, json_object_new_object());
        json_set(entry, "pc", json_address(frame->pc));
        if (module) {
            json_set_text(entry, "module", module->path);
            json_set(entry, "offset", json_address(frame->pc - module->start));
        }
        report_set_location(entry, &locations[i]);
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
           a->signal_trampoline == b->signal_trampoline && a->after_guess == b->after_guess;
}

static void frame_release(struct lh_entry *entry)
{
    json_object_put(lh_entry_v(entry));
}

static void add_frame(struct builder *builder, json_object *frames,
                      const struct inquest_frame *frame)
{
    json_object *entries;

    if (!lh_table_lookup_ex(builder->frames, frame, (void **)&entries)) {
        entries = build_entries(builder->process, frame);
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
        add_frame(builder, frames, &stack->frames[i]);
    }
    return frames;
}

static void add_register(void *registers, const struct inquest_register *reg)
{
    char text[2 + 2 * sizeof reg->bytes] = "0x";
    size_t length = 2;

    for (size_t i = 0; i < 2 * (size_t)reg->size; i++) {
        unsigned digit = reg->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf;
        if (digit || length > 2 || i + 1 == 2 * (size_t)reg->size)
            text[length++] = "0123456789abcdef"[digit];
    }
    if (registers)
        json_object_object_add(registers, reg->name, json_object_new_string_len(text, (int)length));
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
    json_object *registers = json_set(object, "registers", json_object_new_object());
    json_set(registers, "pc", json_address(thread.pc));
    json_set(registers, "sp", json_address(thread.sp));
    inquest_each_register(builder->process, index, add_register, registers);
    /* Reports have fewer reasons than the cursor: a table of an unknown version is as good as none.
     */
    json_set_text(object, "end",
                  inquest_step_name(stack->end == INQUEST_STEP_BAD_VERSION
                                        ? INQUEST_STEP_NO_UNWIND_INFO
                                        : stack->end));
    json_set(object, "frames", build_frames(builder, stack));
    return object;
}

static json_object *build_threads(struct inquest_process *process)
{
    struct builder builder = {process, lh_table_new(256, frame_release, frame_hash, frame_equal)};
    json_object *threads = builder.frames ? json_object_new_array() : NULL;

    for (size_t i = 0; threads && i < inquest_info(process)->thread_count; i++)
        if (!json_append(threads, build_thread(&builder, i))) {
            json_object_put(threads);
            threads = NULL;
        }
    if (builder.frames)
        lh_table_free(builder.frames);
    return threads;
}

static json_object *build_process(const struct inquest_info *info)
{
    json_object *object = json_object_new_object();

    json_set_text(object, "arch", info->arch);
    if (info->pid)
        json_set_number(object, "pid", info->pid);
    if (info->uid != UINT32_MAX)
        json_set_number(object, "uid", info->uid);
    json_set_text(object, "name", info->name);
    json_set_text(object, "executable", info->executable);
    json_set_text(object, "command_line", info->command_line);
    return object;
}

static void set_signal(json_object *object, const struct inquest_signal *signal)
{
    char unnamed[16];

    snprintf(unnamed, sizeof unnamed, "SIG%d", signal->number);
    if (signal->number)
        json_set_text(object, "signal", signal->name ? signal->name : unnamed);
    json_set_text(object, "code", signal->code_name);
    if (signal->has_address)
        json_set(object, "address", json_address(signal->address));
}

static json_object *build_deadlock(struct inquest_process *process,
                                   const struct inquest_verdict *verdict)
{
    json_object *waits = verdict->deadlock_count ? json_object_new_array() : NULL;
    struct inquest_symbol symbol;

    for (const struct inquest_wait *wait = verdict->deadlock;
         waits && wait < verdict->deadlock + verdict->deadlock_count; wait++) {
        json_object *object = json_append(waits, json_object_new_object());
        json_set_number(object, "tid", wait->tid);
        json_set(object, "mutex", json_address(wait->mutex));
        if (inquest_symbol_at(process, wait->mutex, &symbol))
            json_set_text(object, "variable", symbol.name);
        json_set_number(object, "owner", wait->owner);
    }
    return waits;
}

static json_object *build_crash(struct inquest_process *process,
                                const struct inquest_verdict *verdict)
{
    const struct inquest_info *info = inquest_info(process);
    json_object *crash = json_object_new_object();

    set_signal(crash, &info->signal);
    if (info->signal.has_sender && info->signal.sender_pid != info->pid) {
        json_object *sender = json_set(crash, "sender", json_object_new_object());
        if (info->signal.sender_pid)
            json_set_number(sender, "pid", info->signal.sender_pid);
        json_set_number(sender, "uid", info->signal.sender_uid);
    }
    json_set_text(crash, "cause", verdict->cause);
    json_set_text(crash, "summary", verdict->summary);
    json_set_text(crash, "message", verdict->message);
    json_set_text(crash, "detail", verdict->detail);
    if (verdict->handler_depth) {
        set_signal(json_set(crash, "first_fault", json_object_new_object()),
                   &verdict->first_signal);
        json_set_number(crash, "handler_depth", verdict->handler_depth);
    }
    json_set(crash, "deadlock", build_deadlock(process, verdict));
    return crash;
}

/* A package note is JSON from the core. Only its texts are taken. */
static json_object *build_package(const char *note)
{
    static const char *const keys[] = {"type",    "os",           "osVersion", "name",
                                       "version", "architecture", "osCpe",     "debugInfoUrl"};
    AUTO_JSON json_object *parsed = note ? json_tokener_parse(note) : NULL;
    json_object *package =
        json_object_is_type(parsed, json_type_object) ? json_object_new_object() : NULL;

    for (size_t i = 0; package && i < sizeof keys / sizeof *keys; i++)
        json_set_text(package, keys[i], json_get_text(parsed, keys[i]));
    return package;
}

static json_object *build_modules(struct inquest_process *process)
{
    json_object *modules = json_object_new_array();
    const struct inquest_module *module;

    for (size_t i = 0; (module = inquest_module(process, i)); i++) {
        json_object *object = json_append(modules, json_object_new_object());
        json_set_text(object, "path", module->path);
        json_set_text(object, "build_id", module->build_id);
        json_set(object, "start", json_address(module->start));
        json_set(object, "end", json_address(module->end));
        json_set_text(object, "status", inquest_module_status_name(module->status));
        json_set_text(object, "matched_by", module->matched_by);
        json_set_flag(object, "deleted", module->deleted);
        json_set(object, "package", build_package(module->package));
    }
    return modules;
}

void report_add_warning(json_object *report, const char *code, const char *message)
{
    json_object *warnings = json_get(report, "warnings");
    json_object *warning = json_object_is_type(warnings, json_type_array)
                               ? json_append(warnings, json_object_new_object())
                               : NULL;

    json_set_text(warning, "code", code);
    json_set_text(warning, "message", message);
}

void report_set_warnings(json_object *report, struct inquest_process *process)
{
    size_t count;
    const struct inquest_warning *warnings = inquest_warnings(process, &count);

    json_set(report, "warnings", json_object_new_array());
    for (size_t i = 0; i < count; i++)
        report_add_warning(report, warnings[i].code, warnings[i].message);
}

bool report_is_own(json_object *report)
{
    json_object *process = json_get(report, "process");
    return json_get(process, "uid") && json_get_number(process, "uid") == geteuid();
}

json_object *report_build(struct inquest_process *process)
{
    const struct inquest_info *info = inquest_info(process);
    json_object *threads = build_threads(process);
    const struct inquest_verdict *verdict = inquest_verdict(process);
    json_object *report = threads && verdict ? json_object_new_object() : NULL;

    if (!report) {
        json_object_put(threads);
        return NULL;
    }
    json_set_number(report, "schema", REPORT_SCHEMA);
    json_set_text(report, "id", info->id);
    json_set(report, "process", build_process(info));
    json_set(report, "crash", build_crash(process, verdict));
    /* Its place comes before the threads, though it is made from them. */
    json_set(report, "signature", json_object_new_object());
    json_set(report, "threads", threads);
    json_set(report, "modules", build_modules(process));
    report_set_warnings(report, process);
    report_sign(report);
    return report;
}
