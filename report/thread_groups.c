#include "report/thread_groups.h"

#include "report/frame.h"

#include <linkhash.h>

static unsigned long stack_hash(const void *thread)
{
    return thread_hash_frames((json_object *)thread);
}

static int same_stack(const void *left, const void *right)
{
    json_object *a = (json_object *)left, *b = (json_object *)right;

    return !json_get_flag(a, "crashed") && !json_get_flag(b, "crashed") &&
           json_get_flag(a, "stuck") == json_get_flag(b, "stuck") &&
           json_get_flag(a, "holds_gil") == json_get_flag(b, "holds_gil") &&
           json_object_equal(json_get(a, "end"), json_get(b, "end")) &&
           json_object_equal(json_get(a, "frames"), json_get(b, "frames"));
}

json_object *report_group_threads(json_object *report)
{
    json_object *threads = json_get(report, "threads"), *groups = json_object_new_array(), *group;
    struct lh_table *by_stack = lh_table_new(64, NULL, stack_hash, same_stack);

    if (!by_stack)
        return groups;
    JSON_FOR_EACH (thread, threads) {
        if (!lh_table_lookup_ex(by_stack, thread, (void **)&group)) {
            group = json_append(groups, json_object_new_array_ext(1));
            lh_table_insert(by_stack, thread, group);
        }
        json_append(group, json_object_get(thread));
    }
    lh_table_free(by_stack);
    return groups;
}
