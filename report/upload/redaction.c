#include "report/upload/redaction.h"

#include "lib/base/array.h"
#include "report/report.h"

#include <string.h>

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

void redact_if_privileged(json_object *report)
{
    static const char *const from_memory[] = {"message", "detail", "address"};
    json_object *process = json_get(report, "process"), *crash = json_get(report, "crash"),
                *threads = json_get(report, "threads");

    if (!json_get_flag(process, "privileged"))
        return;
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
