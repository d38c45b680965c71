#include "report/leaks.h"

#include "report/frame.h"
#include "report/signature.h"
#include "report/stacks.h"

#include <string.h>

bool report_is_of_leaks(json_object *report)
{
    json_object *crash = json_get(report, "crash");

    return strcmp(json_get_text_or(crash, "cause", ""), "sanitizer-error") == 0 &&
           strcmp(json_get_text_or(crash, "detail", ""), "leak") == 0 &&
           json_count(report_recorded_stacks(report));
}

/* The copy shares its members with the original. */
static json_object *copy_object(json_object *object)
{
    json_object *copy = json_object_new_object();

    json_object_object_foreach (object, key, value)
        json_set(copy, key, json_object_get(value));
    return copy;
}

static json_object *array_of(json_object *element)
{
    json_object *array = json_object_new_array();

    json_append(array, json_object_get(element));
    return array;
}

static void set_id(json_object *report, size_t index)
{
    enum { DIGITS = 4 };
    char id[64];
    int length = snprintf(id, sizeof id, "%.48s", json_get_text_or(report, "id", ""));

    if (length >= DIGITS)
        snprintf(id + length - DIGITS, DIGITS + 1, "%04x", (unsigned)index & 0xffff);
    json_set_text(report, "id", id);
}

json_object *report_divide_leaks(json_object *report)
{
    json_object *leaks = report_recorded_stacks(report),
                *parts = report_is_of_leaks(report) ? json_object_new_array() : NULL;
    char message[256];

    if (!parts)
        return NULL;
    JSON_FOR_EACH (leak, leaks) {
        json_object *part = json_append(parts, copy_object(report));
        json_object *crash = json_set(part, "crash", copy_object(json_get(report, "crash")));
        snprintf(message, sizeof message, "LeakSanitizer: %s", json_get_text_or(leak, "label", ""));
        json_set_text(crash, "message", message);
        json_set(crash, "stacks", array_of(leak));
        json_set(part, "threads", array_of(report_first_thread(report)));
        json_set(part, "warnings",
                 json_tokener_parse(json_object_to_json_string(json_get(report, "warnings"))));
        json_set(part, "signature", json_object_new_object());
        set_id(part, leak_index);
        report_sign(part);
    }
    return parts;
}
