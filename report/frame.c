#include "report/frame.h"

#include <stddef.h>
#include <string.h>

enum { MAX_SAME_CODE_NAMES = 8 };

enum field_type { FIELD_ADDRESS, FIELD_TEXT, FIELD_NUMBER, FIELD_FLAG, FIELD_LIST, FIELD_TRUST };

#define FIELD(member, type)                           \
    {                                                 \
#member, offsetof(struct frame, member), type \
    }

/* In the order in which they are written. */
static const struct field {
    const char *key;
    size_t offset;
    enum field_type type;
} fields[] = {
    FIELD(pc, FIELD_ADDRESS),          FIELD(module, FIELD_TEXT),
    FIELD(offset, FIELD_ADDRESS),      FIELD(function, FIELD_TEXT),
    FIELD(file, FIELD_TEXT),           FIELD(line, FIELD_NUMBER),
    FIELD(inlined, FIELD_FLAG),        FIELD(tail_call, FIELD_FLAG),
    FIELD(jump, FIELD_ADDRESS),        FIELD(same_code_as, FIELD_LIST),
    FIELD(trust, FIELD_TRUST),         FIELD(signal_trampoline, FIELD_FLAG),
    FIELD(planted, FIELD_FLAG),        FIELD(not_code, FIELD_FLAG),
    FIELD(after_guess, FIELD_FLAG),    FIELD(dying, FIELD_FLAG),
    FIELD(skipped, FIELD_FLAG),        FIELD(folded, FIELD_NUMBER),
    FIELD(cycle, FIELD_NUMBER),        FIELD(runtime, FIELD_TEXT),
    FIELD(internal, FIELD_FLAG),       FIELD(inferred, FIELD_FLAG),
    FIELD(order_inferred, FIELD_FLAG), FIELD(variables, FIELD_LIST),
};

_Static_assert(TRUST_SCAN - TRUST_CONTEXT == INQUEST_TRUST_SCAN, "the library's order is kept");

enum frame_trust frame_trust_of(enum inquest_trust trust)
{
    return (enum frame_trust)(TRUST_CONTEXT + trust);
}

static const char *trust_name(enum frame_trust trust)
{
    if (trust == TRUST_SANITIZER)
        return "sanitizer";
    return trust == TRUST_JOURNAL ? "journal"
                                  : inquest_trust_name((enum inquest_trust)(trust - TRUST_CONTEXT));
}

static enum frame_trust trust_named(const char *name)
{
    enum frame_trust trust = TRUST_CONTEXT;

    while (trust <= TRUST_SANITIZER && strcmp(trust_name(trust), name) != 0)
        trust++;
    return trust <= TRUST_SANITIZER ? trust : TRUST_UNKNOWN;
}

static const struct field *field_named(const char *key)
{
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (*fields[i].key == *key && strcmp(fields[i].key, key) == 0)
            return &fields[i];
    return NULL;
}

/* A value of the wrong type counts as absent. */
static void field_read(const struct field *field, json_object *value, struct frame *frame)
{
    void *member = (char *)frame + field->offset;
    enum json_type type = json_object_get_type(value);
    const char *text = type == json_type_string ? json_object_get_string(value) : NULL;

    if (field->type == FIELD_ADDRESS && text)
        *(struct optional_address *)member =
            (struct optional_address){strtoull(text, NULL, 16), true};
    else if (field->type == FIELD_TEXT)
        *(const char **)member = text;
    else if (field->type == FIELD_NUMBER && type == json_type_int)
        *(int64_t *)member = json_object_get_int64(value);
    else if (field->type == FIELD_FLAG && type == json_type_boolean)
        *(bool *)member = json_object_get_boolean(value);
    else if (field->type == FIELD_LIST && type == json_type_array)
        *(json_object **)member = value;
    else if (field->type == FIELD_TRUST && text)
        frame->trust = trust_named(text);
}

struct frame frame_read(json_object *stored)
{
    struct frame frame = {.exists = true, .stored = stored};

    if (!json_object_is_type(stored, json_type_object))
        return frame;
    json_object_object_foreach (stored, key, value) {
        const struct field *field = field_named(key);
        if (field)
            field_read(field, value, &frame);
    }
    return frame;
}

/* NULL for a field that is left out. */
static json_object *field_value(const struct field *field, const struct frame *frame)
{
    const void *member = (const char *)frame + field->offset;
    const struct optional_address *address = member;

    switch (field->type) {
    case FIELD_ADDRESS:
        return address->is_known ? json_address(address->value) : NULL;
    case FIELD_TEXT:
        return *(const char *const *)member ? json_text(*(const char *const *)member) : NULL;
    case FIELD_NUMBER:
        return *(const int64_t *)member ? json_object_new_int64(*(const int64_t *)member) : NULL;
    case FIELD_FLAG:
        return *(const bool *)member ? json_object_new_boolean(true) : NULL;
    case FIELD_LIST:
        return json_object_get(*(json_object *const *)member);
    case FIELD_TRUST:
        return frame->trust ? json_text(trust_name(frame->trust))
                            : json_object_get(json_get(frame->stored, field->key));
    }
    return NULL;
}

json_object *frame_write(const struct frame *frame)
{
    json_object *object = json_object_new_object();

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_set(object, fields[i].key, field_value(&fields[i], frame));
    if (!object || !json_object_is_type(frame->stored, json_type_object))
        return object;
    json_object_object_foreach (frame->stored, key, value) {
        /* A list or an object describes the outer function, so a call that is inlined into it does
         * not get one. */
        bool is_holders = frame->is_new_call && (json_object_is_type(value, json_type_array) ||
                                                 json_object_is_type(value, json_type_object));
        if (is_holders && json_get(object, key) == value)
            json_object_object_del(object, key);
        else if (!is_holders && !field_named(key))
            json_object_object_add(object, key, json_object_get(value));
    }
    return object;
}

json_object *frame_set_names(struct frame *frame, const struct inquest_location *location,
                             const char *const *same_code_as)
{
    frame->function = location->function;
    frame->file = location->file;
    frame->line = location->line;
    frame->inlined = location->inlined;
    frame->same_code_as = same_code_as ? json_object_new_array() : NULL;
    for (size_t i = 0; same_code_as && same_code_as[i] && i < MAX_SAME_CODE_NAMES; i++)
        json_append(frame->same_code_as, json_text(same_code_as[i]));
    return frame->same_code_as;
}

void frame_set_tail_call(struct frame *frame, const char *module, uint64_t jump)
{
    frame->offset.is_known &= frame->module && strcmp(frame->module, module) == 0;
    frame->module = module;
    frame->variables = NULL;
    frame->tail_call = frame->jump.is_known = true;
    frame->jump.value = jump;
}

bool frame_is_guess(const struct frame *frame)
{
    return frame->after_guess || frame->trust == TRUST_SCAN;
}

bool frame_is_machine(const struct frame *frame)
{
    return !frame->inlined && !frame->tail_call && !frame->runtime;
}

bool frame_is_in_code(const struct frame *frame)
{
    return frame->module && !frame->not_code;
}

bool frame_has_return_address(const struct frame *frame)
{
    return frame->trust != TRUST_CONTEXT && frame->trust != TRUST_SIGNAL_FRAME &&
           !frame->signal_trampoline && !frame->planted;
}

struct optional_address frame_code_offset(const struct frame *frame)
{
    return frame->tail_call ? frame->jump : frame->offset;
}

struct optional_address frame_module_start(const struct frame *frame)
{
    return (struct optional_address){frame->pc.value - frame->offset.value, frame->module != NULL};
}

json_object *frame_module(const struct frame *frame, json_object *report)
{
    json_object *modules = json_get(report, "modules");
    struct hex_address start = address_to_hex(frame_module_start(frame));
    bool has_start = frame->pc.is_known && !frame->tail_call;
    const char *key = has_start ? "start" : "path",
               *wanted = has_start ? start.text : frame->module;

    if (!frame->module)
        return NULL;
    JSON_FOR_EACH (module, modules)
        if (strcmp(json_get_text_or(module, key, ""), wanted) == 0)
            return module;
    return NULL;
}

struct inquest_place frame_place(const struct frame *frame, json_object *module)
{
    return (struct inquest_place){json_get_text(module, "path"), json_get_text(module, "build_id"),
                                  frame->tail_call
                                      ? frame->jump.value
                                      : frame->offset.value - frame_has_return_address(frame)};
}

size_t thread_frame_count(json_object *thread)
{
    return json_count(json_get(thread, "frames"));
}

struct frame thread_frame(json_object *thread, size_t index)
{
    json_object *frames = json_get(thread, "frames");
    struct frame frame = index < json_count(frames)
                             ? frame_read(json_object_array_get_idx(frames, index))
                             : (struct frame){0};

    frame.index = index;
    return frame;
}

void thread_skip_frame(json_object *thread, size_t index)
{
    struct frame frame = thread_frame(thread, index);

    /* Threads share the objects of equal frames, so this one is replaced and not changed. */
    frame.skipped = true;
    json_object *marked = frame_write(&frame);
    if (marked && json_object_array_put_idx(json_get(thread, "frames"), index, marked) != 0)
        json_object_put(marked);
}

bool thread_has_variables(json_object *thread)
{
    json_object *frames = json_get(thread, "frames");

    JSON_FOR_EACH (frame, frames)
        if (json_object_is_type(json_get(frame, "variables"), json_type_array))
            return true;
    return false;
}

static unsigned long hash_text(unsigned long hash, const char *text)
{
    while (*text)
        hash = hash * 31 + (unsigned char)*text++;
    return hash;
}

/* This runs for each of thousands of threads, so it reads only the pcs, and the variables' own
 * values, in which threads of one pool differ. A managed runtime's threads can differ in nothing
 * but the frames that share a pc with the next, so those add their names and lines. */
unsigned long thread_hash_frames(json_object *thread)
{
    json_object *frames = json_get(thread, "frames");
    json_object *inner = NULL;
    const char *inner_pc = "";
    unsigned long hash = 0;

    JSON_FOR_EACH (frame, frames) {
        json_object *variables = json_get(frame, "variables");
        const char *pc = json_get_text_or(frame, "pc", "");
        if (strcmp(pc, inner_pc) == 0)
            hash = hash_text(hash, json_get_text_or(inner, "function", "")) * 1000003 +
                   (unsigned long)json_get_number(inner, "line");
        else
            hash = hash_text(hash, pc);
        inner = frame;
        inner_pc = pc;
        JSON_FOR_EACH (variable, variables)
            hash = hash_text(hash, json_get_text_or(variable, "value", ""));
    }
    return hash;
}
