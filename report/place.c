#include "report/place.h"

#include <inttypes.h>
#include <string.h>

struct module_start frame_module_start(json_object *frame)
{
    struct module_start start;

    snprintf(start.text, sizeof start.text, "0x%" PRIx64,
             json_get_address(frame, "pc") - json_get_address(frame, "offset"));
    return start;
}

json_object *frame_module(json_object *report, json_object *frame)
{
    json_object *modules = json_get(frame, "module") ? json_get(report, "modules") : NULL;
    struct module_start start = frame_module_start(frame);

    JSON_FOR_EACH (module, modules)
        if (strcmp(json_get_text_or(module, "start", ""), start.text) == 0)
            return module;
    return NULL;
}

bool frame_is_at_call(json_object *frame)
{
    const char *trust = json_get_text_or(frame, "trust", "");

    return strcmp(trust, "context") != 0 && strcmp(trust, "signal-frame") != 0 &&
           !json_get_flag(frame, "signal_trampoline") && !json_get_flag(frame, "planted");
}

struct inquest_place frame_place(json_object *frame, json_object *module)
{
    return (struct inquest_place){json_get_text(module, "path"), json_get_text(module, "build_id"),
                                  json_get_address(frame, "offset") - frame_is_at_call(frame)};
}
