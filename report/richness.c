#include "report/richness.h"

#include "report/frame.h"
#include "report/stacks.h"

int64_t frame_richness(const char *function, int64_t line)
{
    return 1 + !!function + !!line;
}

int64_t thread_richness(json_object *thread)
{
    int64_t sum = 0;

    FOR_EACH_FRAME (frame, thread)
        sum += frame_richness(frame.function, frame.line);
    return sum;
}

int64_t report_richness(json_object *report)
{
    json_object *threads = json_get(report, "threads"), *stacks = report_recorded_stacks(report);
    int64_t sum = 0;

    JSON_FOR_EACH (thread, threads)
        sum += thread_richness(thread);
    JSON_FOR_EACH (stack, stacks)
        sum += thread_richness(stack);
    return sum;
}
