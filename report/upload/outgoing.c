#include "report/upload/outgoing.h"

#include "lib/base/array.h"
#include "report/report.h"
#include "report/upload/provenance.h"

#include <string.h>
#include <sys/utsname.h>

static void remove_key(json_object *object, const char *key)
{
    if (json_object_is_type(object, json_type_object))
        json_object_object_del(object, key);
}

/* A pc outside the code is a wild call's fault address, or data that overran a return address. */
static void blank_stray_pcs(json_object *frames)
{
    JSON_FOR_EACH (frame, frames)
        if (json_get(frame, "pc") &&
            (json_get_flag(frame, "not_code") || !json_get(frame, "module"))) {
            json_set(frame, "pc", json_address(0));
            remove_key(frame, "offset");
        }
}

static void redact(json_object *report)
{
    static const char *const from_memory[] = {"message", "detail", "address"};
    json_object *process = json_get(report, "process"), *crash = json_get(report, "crash"),
                *threads = json_get(report, "threads");

    remove_key(process, "command_line");
    JSON_FOR_EACH (thread, threads) {
        remove_key(thread, "registers");
        blank_stray_pcs(json_get(thread, "frames"));
    }
    for (size_t i = 0; i < LENGTH(from_memory); i++)
        remove_key(crash, from_memory[i]);
    remove_key(json_get(crash, "first_fault"), "address");
    if (json_object_is_type(crash, json_type_object))
        json_set_text(crash, "summary", "A privileged process crashed.");
    json_object *warnings = json_get(report, "warnings");
    JSON_FOR_EACH (warning, warnings)
        if (strcmp(json_get_text_or(warning, "code", ""), "redacted") == 0)
            return;
    report_add_warning(report, "redacted",
                       "the process was privileged, so its registers, its message and any pc "
                       "outside its code are only in the report on its host");
}

static json_object *copy_without(json_object *object, const char *unwanted)
{
    json_object *copy = json_object_new_object();

    if (copy && json_object_is_type(object, json_type_object)) {
        json_object_object_foreach (object, key, value)
            if (!unwanted || strcmp(key, unwanted) != 0)
                json_object_object_add(copy, key, json_object_get(value));
    }
    return copy;
}

static json_object *copy_redacted(json_object *report)
{
    json_object *copy = json_tokener_parse(json_serialize(report, NULL));

    redact(copy);
    return copy;
}

bool outgoing_serialize(json_object *report, bool with_arguments, struct buffer *json)
{
    AUTO_JSON json_object *copy = json_get_flag(json_get(report, "process"), "privileged")
                                      ? copy_redacted(report)
                                      : copy_without(report, NULL);
    AUTO_FILE FILE *out = open_memstream(&json->data, &json->size);
    struct utsname system;

    if (!copy || !out)
        return false;
    if (!with_arguments &&
        !json_set(copy, "process", copy_without(json_get(copy, "process"), "command_line")))
        return false;
    if (!provenance_host(report) && uname(&system) == 0)
        json_set_text(json_set(copy, "host", copy_without(json_get(report, "host"), NULL)), "name",
                      system.nodename);
    json_write(out, copy);
    return fflush(out) == 0 && !ferror(out);
}
