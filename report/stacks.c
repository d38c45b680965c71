#include "report/stacks.h"

#include "report/frame.h"

#include <string.h>

json_object *report_first_thread(json_object *report)
{
    json_object *threads = json_get(report, "threads");
    return report_stuck_goroutine(report)
               ?: json_count(threads) ? json_object_array_get_idx(threads, 0)
                                      : NULL;
}

json_object *report_stuck_goroutine(json_object *report)
{
    json_object *goroutines = report_goroutines(report);
    json_object *first = json_count(goroutines) ? json_object_array_get_idx(goroutines, 0) : NULL;

    return json_get_flag(first, "stuck") ? first : NULL;
}

json_object *report_goroutines(json_object *report)
{
    return json_get(report, "goroutines");
}

json_object *report_deadlocked_goroutines(json_object *report)
{
    json_object *crash = json_get(report, "crash");

    return strcmp(json_get_text_or(crash, "cause", ""), "deadlock") == 0 &&
                   !json_get(crash, "deadlock")
               ? report_goroutines(report)
               : NULL;
}

json_object *report_recorded_stacks(json_object *report)
{
    return json_get(json_get(report, "crash"), "stacks");
}

json_object *report_recorded_stack(json_object *report, const char *role)
{
    json_object *stacks = report_recorded_stacks(report);

    JSON_FOR_EACH (stack, stacks)
        if (strcmp(json_get_text_or(stack, "role", ""), role) == 0)
            return stack;
    return NULL;
}

json_object *report_blamed_stack(json_object *report)
{
    const char *detail = json_get_text_or(json_get(report, "crash"), "detail", "");

    return report_recorded_stack(report, strcmp(detail, "leak") == 0          ? "allocated"
                                         : strcmp(detail, "thread-leak") == 0 ? "thread-created"
                                                                              : "found")
               ?: report_first_thread(report);
}

size_t report_first_fault_index(json_object *report)
{
    int64_t handlers = json_get_number(json_get(report, "crash"), "handler_depth");
    json_object *thread = report_first_thread(report);

    FOR_EACH_FRAME (frame, thread) {
        if (handlers <= 0)
            return frame.index;
        handlers -= frame.signal_trampoline && !frame.inlined;
    }
    return thread_frame_count(thread);
}
