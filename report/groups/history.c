#include "report/groups/history.h"

#include <string.h>
#include <time.h>

struct minute {
    char text[48];
};

static struct minute minute_of(json_object *group, const char *key)
{
    struct minute minute = {""};
    struct tm parts;

    if (gmtime_r(&(time_t){json_get_number(group, key)}, &parts))
        strftime(minute.text, sizeof minute.text, "%F %R", &parts);
    return minute;
}

static const char *doubt_in_times(json_object *group)
{
    const char *first = json_get_text_or(group, "first_seen_source", ""),
               *last = json_get_text_or(group, "last_seen_source", "");
    bool is_first_of_file = strcmp(first, "file") == 0, is_last_of_file = strcmp(last, "file") == 0;

    if (is_first_of_file && is_last_of_file)
        return " (by file times)";
    if (is_first_of_file || is_last_of_file)
        return is_first_of_file ? " (the first is a file's time)" : " (the last is a file's time)";
    return strcmp(first, "apport") == 0 || strcmp(last, "apport") == 0 ? " (time zone assumed)"
                                                                       : "";
}

/* The source of what `run` catches is "PROGRAM (pid N)". */
static bool was_watched(json_object *group)
{
    return strstr(json_text_at(json_get(group, "cores"), 0), " (pid ");
}

struct sentence group_history(json_object *group)
{
    struct minute first = minute_of(group, "first_seen"), last = minute_of(group, "last_seen");
    size_t copies = json_count(json_get(group, "copies"));
    bool is_span = strcmp(first.text, last.text) != 0;
    struct sentence history = {""};
    int length = 0;

    if (json_get_number(group, "first_seen") && !was_watched(group))
        length = snprintf(history.text, sizeof history.text, "seen %s%s%s UTC%s", first.text,
                          is_span ? " to " : "", is_span ? last.text : "", doubt_in_times(group));
    if (copies)
        snprintf(history.text + length, sizeof history.text - (size_t)length,
                 "%s%zu cop%s not counted", length ? "; " : "", copies, copies == 1 ? "y" : "ies");
    return history;
}

size_t summary_count_copies(json_object *summary)
{
    json_object *groups = json_get(summary, "groups");
    size_t count = 0;

    JSON_FOR_EACH (group, groups)
        count += json_count(json_get(group, "copies"));
    return count;
}
