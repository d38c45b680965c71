#include "report/variables.h"

#include "lib/base/array.h"
#include "lib/base/table.h"
#include "report/frame.h"
#include "report/report.h"
#include "report/threads.h"

#include <stddef.h>
#include <string.h>
#include <xxhash.h>

enum field_type { FIELD_TEXT, FIELD_FLAG };

#define FIELD(key, member, type)                             \
    {                                                        \
        key, offsetof(struct inquest_variable, member), type \
    }

static const struct field {
    const char *key;
    size_t offset;
    enum field_type type;
} fields[] = {
    FIELD("name", name, FIELD_TEXT),
    FIELD("type", type, FIELD_TEXT),
    FIELD("argument", is_argument, FIELD_FLAG),
    FIELD("value", value, FIELD_TEXT),
    FIELD("missing", missing, FIELD_TEXT),
    FIELD("base", is_base, FIELD_FLAG),
    FIELD("internal", is_internal, FIELD_FLAG),
    FIELD("symbol", symbol, FIELD_TEXT),
    FIELD("text", text, FIELD_TEXT),
    FIELD("target_missing", target_missing, FIELD_TEXT),
    FIELD("truncated", is_truncated, FIELD_FLAG),
};

/* A value of the wrong type counts as absent. */
struct variable_fields variable_read(json_object *stored)
{
    struct variable_fields read = {{"?", ""}};

    if (!json_object_is_type(stored, json_type_object))
        return read;
    json_object_object_foreach (stored, key, value) {
        const struct field *field = fields;
        while (field < fields + LENGTH(fields) &&
               (*key != *field->key || strcmp(key, field->key) != 0))
            field++;
        enum json_type type = json_object_get_type(value);
        if (field < fields + LENGTH(fields)) {
            void *member = (char *)&read.own + field->offset;
            if (field->type == FIELD_TEXT && type == json_type_string)
                *(const char **)member = json_object_get_string(value);
            else if (field->type == FIELD_FLAG && type == json_type_boolean)
                *(bool *)member = json_object_get_boolean(value);
        } else if (type == json_type_array && strcmp(key, "members") == 0) {
            read.members = value;
        } else if (type == json_type_int && strcmp(key, "length") == 0) {
            read.own.length = json_object_get_uint64(value);
            read.own.has_length = true;
        }
    }
    return read;
}

/* The same names, types, variables and lists of members come many times over, so each becomes JSON
 * once. The table has a variable by a hash, and the rest by address. It holds a reference to each.
 */
static json_object *share(struct table *shared, uint64_t key, json_object *value)
{
    return value && table_put(shared, key, value) ? json_object_get(value) : value;
}

static json_object *text_to_json(struct table *shared, const char *text)
{
    json_object *found = table_get(shared, (uintptr_t)text);

    return found ? json_object_get(found) : share(shared, (uintptr_t)text, json_text(text));
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed + 1;
}

/* The library makes three of its texts afresh for each variable. The others go by address. */
static uint64_t variable_hash(const struct inquest_variable *variable)
{
    uint64_t parts[] = {(uintptr_t)variable->name,
                        (uintptr_t)variable->type,
                        (uintptr_t)variable->missing,
                        (uintptr_t)variable->target_missing,
                        (uintptr_t)variable->members,
                        variable->length,
                        variable->has_length | variable->is_argument << 1 | variable->is_base << 2 |
                            variable->is_internal << 3 | variable->is_truncated << 4};

    return hash_text(
        variable->symbol,
        hash_text(variable->text, hash_text(variable->value, XXH3_64bits(parts, sizeof parts))));
}

static json_object *list_to_json(struct table *shared, const struct inquest_variable *first);

static json_object *variable_to_json(struct table *shared, const struct inquest_variable *variable)
{
    uint64_t key = variable_hash(variable);
    json_object *object = table_get(shared, key);

    if (object)
        return json_object_get(object);
    object = json_object_new_object();
    for (const struct field *field = fields; field < fields + LENGTH(fields); field++) {
        const void *member = (const char *)variable + field->offset;
        const char *text = field->type == FIELD_TEXT ? *(const char *const *)member : NULL;
        if (text)
            json_set(object, field->key,
                     member == &variable->value ? json_text(text) : text_to_json(shared, text));
        else if (field->type == FIELD_FLAG)
            json_set_flag(object, field->key, *(const bool *)member);
    }
    if (variable->has_length && variable->length <= INT64_MAX)
        json_set_number(object, "length", (int64_t)variable->length);
    if (variable->members)
        json_set(object, "members", list_to_json(shared, variable->members));
    return share(shared, key, object);
}

static json_object *list_to_json(struct table *shared, const struct inquest_variable *first)
{
    json_object *list = table_get(shared, (uintptr_t)first);

    if (list)
        return json_object_get(list);
    list = json_object_new_array_ext(4);
    for (const struct inquest_variable *variable = first; list && variable;
         variable = variable->next)
        json_append(list, variable_to_json(shared, variable));
    return share(shared, (uintptr_t)first, list);
}

static void release_shared(struct table *shared)
{
    for (size_t i = 0; i < shared->capacity; i++)
        json_object_put(shared->slots[i].value);
    table_deinit(shared);
}

json_object *variable_write(const struct inquest_variable *variable)
{
    CLEANUP(release_shared) struct table shared = {0};
    return variable_to_json(&shared, variable);
}

/* Frames that are equal with their variables stay shared, which makes threads quick to group. All
 * stored frames were alive at once, so their addresses tell them apart. */
static json_object *frame_with_variables(struct table *shared, struct frame frame,
                                         const struct inquest_variable *first)
{
    uint64_t key = (uintptr_t)frame.stored;

    for (const struct inquest_variable *variable = first; variable; variable = variable->next)
        key = XXH3_64bits_withSeed(&(uint64_t){variable_hash(variable)}, sizeof key, key);
    json_object *found = table_get(shared, key);
    if (found)
        return json_object_get(found);
    AUTO_JSON json_object *variables = frame.variables = list_to_json(shared, first);
    return share(shared, key, frame_write(&frame));
}

/* Threads share their equal frames, so a frame that gets variables is replaced. */
static void add_to_thread(struct table *shared, json_object *thread,
                          struct inquest_process *process, size_t index)
{
    size_t named_index = 0;

    FOR_EACH_FRAME (frame, thread) {
        const struct inquest_named_frame *named =
            frame.folded ? NULL : inquest_named_frame(process, index, named_index++);
        const struct inquest_variable *first =
            named ? inquest_frame_variables(process, named) : NULL;
        json_object *written = first ? frame_with_variables(shared, frame, first) : NULL;
        if (written)
            json_object_array_put_idx(json_get(thread, "frames"), frame.index, written);
    }
}

void report_add_variables(json_object *report, struct inquest_process *process,
                          enum values_scope scope)
{
    json_object *threads = json_get(report, "threads");
    const struct inquest_verdict *verdict = scope && report ? inquest_verdict(process) : NULL;
    CLEANUP(release_shared) struct table shared = {0};

    if (!verdict)
        return;
    JSON_FOR_EACH (thread, threads)
        if (!thread_index || scope == VALUES_ALL_THREADS)
            add_to_thread(&shared, thread, process,
                          thread_index ? thread_index - (thread_index <= verdict->thread)
                                       : verdict->thread);
    report_set_warnings(report, process);
}

void report_add_first_threads_variables(json_object *report, struct inquest_process *process)
{
    json_object *thread = json_object_array_get_idx(json_get(report, "threads"), 0);
    CLEANUP(release_shared) struct table shared = {0};

    add_to_thread(&shared, thread, process, thread_index_in(process, thread));
}
