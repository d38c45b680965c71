#include "report/groups/crash_time.h"

#include "lib/base/array.h"

#include <string.h>

struct crash_time crash_time_from(int64_t seconds, const char *source)
{
    struct crash_time time = {seconds > 0 ? seconds : 0};

    if (time.seconds && source)
        snprintf(time.source, sizeof time.source, "%s", source);
    return time;
}

struct crash_time crash_time_of(json_object *report)
{
    return crash_time_from(json_get_number(report, "time"), json_get_text(report, "time_source"));
}

bool crash_time_is_recorded(const struct crash_time *time)
{
    return time->seconds && strcmp(time->source, "file") != 0;
}

static int doubt_in(const struct crash_time *time)
{
    return !time->seconds                        ? 3
           : !crash_time_is_recorded(time)       ? 2
           : strcmp(time->source, "apport") == 0 ? 1
                                                 : 0;
}

int crash_time_compare(const struct crash_time *a, const struct crash_time *b)
{
    return COMPARE(doubt_in(a), doubt_in(b)) ?: COMPARE(a->seconds, b->seconds) ?: strcmp(a->source, b->source);
}
