#include "report/render/survey.h"

#include "report/frame_kind.h"

#include <linkhash.h>
#include <string.h>

static json_object *first_stack(json_object *report)
{
    json_object *threads = json_get(report, "threads");

    return json_count(threads) ? json_get(json_object_array_get_idx(threads, 0), "frames") : NULL;
}

static bool module_lacks(json_object *module, enum lack lack)
{
    static const char *const statuses[][2] = {
        [LACK_FILE] = {"missing", "mismatch"}, [LACK_DEBUG_INFO] = {"stripped", "symbols"}};
    const char *status = json_get_text_or(module, "status", "");

    return strcmp(status, statuses[lack][0]) == 0 || strcmp(status, statuses[lack][1]) == 0;
}

static uint64_t module_start(json_object *frame)
{
    return json_get_address(frame, "pc") - json_get_address(frame, "offset");
}

json_object *report_module_of(json_object *report, json_object *frame)
{
    json_object *modules = json_get(frame, "module") ? json_get(report, "modules") : NULL;
    uint64_t start = module_start(frame);

    JSON_FOR_EACH (module, modules)
        if (json_get_address(module, "start") == start)
            return module;
    return NULL;
}

const char *report_module_without(json_object *report, enum lack lack)
{
    json_object *frames = first_stack(report), *checked = NULL;

    JSON_FOR_EACH (frame, frames) {
        if (json_get(frame, "file") || (checked && module_start(frame) == module_start(checked)) ||
            (lack == LACK_DEBUG_INFO && frame_is_runtime(frame)))
            continue;
        checked = frame;
        if (module_lacks(report_module_of(report, frame), lack))
            return basename(json_get_text_or(frame, "module", ""));
    }
    return NULL;
}

static unsigned long stack_hash(const void *thread)
{
    json_object *frames = json_get((json_object *)thread, "frames");
    unsigned long hash = 0;

    JSON_FOR_EACH (frame, frames)
        for (const char *digit = json_get_text_or(frame, "pc", ""); *digit; digit++)
            hash = hash * 31 + (unsigned char)*digit;
    return hash;
}

static int same_stack(const void *left, const void *right)
{
    json_object *a = (json_object *)left, *b = (json_object *)right;

    return !json_get_flag(a, "crashed") && !json_get_flag(b, "crashed") &&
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
