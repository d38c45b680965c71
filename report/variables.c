#include "report/variables.h"

#include "report/frame.h"
#include "report/report.h"

/* NULL for an empty list. */
static json_object *list_to_json(const struct inquest_variable *first)
{
    json_object *list = first ? json_object_new_array_ext(4) : NULL;

    for (const struct inquest_variable *variable = first; list && variable;
         variable = variable->next)
        json_append(list, variable_to_json(variable));
    return list;
}

json_object *variable_to_json(const struct inquest_variable *variable)
{
    json_object *object = json_object_new_object();

    json_set_text(object, "name", variable->name);
    json_set_text(object, "type", variable->type);
    json_set_flag(object, "argument", variable->is_argument);
    json_set_flag(object, "base", variable->is_base);
    json_set_flag(object, "internal", variable->is_internal);
    json_set_text(object, "value", variable->value);
    json_set_text(object, "missing", variable->missing);
    json_set_text(object, "symbol", variable->symbol);
    json_set_text(object, "text", variable->text);
    json_set_text(object, "target_missing", variable->target_missing);
    if (variable->has_length && variable->length <= INT64_MAX)
        json_set_number(object, "length", (int64_t)variable->length);
    json_set(object, "members", list_to_json(variable->members));
    json_set_flag(object, "truncated", variable->is_truncated);
    return object;
}

/* Threads share their equal frames, so a frame that gets variables is replaced. */
static void add_to_thread(json_object *thread, struct inquest_process *process, size_t index)
{
    size_t named_index = 0;

    FOR_EACH_FRAME (frame, thread) {
        const struct inquest_named_frame *named =
            frame.folded ? NULL : inquest_named_frame(process, index, named_index++);
        AUTO_JSON json_object *variables =
            named ? list_to_json(inquest_frame_variables(process, named)) : NULL;
        frame.variables = variables;
        json_object *written = variables ? frame_write(&frame) : NULL;
        if (written)
            json_object_array_put_idx(json_get(thread, "frames"), frame.index, written);
    }
}

void report_add_variables(json_object *report, struct inquest_process *process,
                          enum values_scope scope)
{
    json_object *threads = json_get(report, "threads");
    const struct inquest_verdict *verdict = scope && report ? inquest_verdict(process) : NULL;

    if (!verdict)
        return;
    JSON_FOR_EACH (thread, threads)
        if (!thread_index || scope == VALUES_ALL_THREADS)
            add_to_thread(thread, process,
                          thread_index ? thread_index - (thread_index <= verdict->thread)
                                       : verdict->thread);
    report_set_warnings(report, process);
}
