#include "cmd/upload/body.h"

#include "cmd/upload/provenance.h"

#include <sys/utsname.h>

static void name_this_host(json_object *copy)
{
    AUTO_JSON json_object *shared = json_object_get(json_get(copy, "host"));
    json_object *own = NULL;
    struct utsname system;

    if (!json_object_is_type(shared, json_type_object) ||
        json_object_deep_copy(shared, &own, NULL) != 0)
        own = json_object_new_object();
    if (json_set(copy, "host", own) && uname(&system) == 0)
        json_set_text(own, "name", system.nodename);
}

bool upload_body_serialize(json_object *report, struct share_options share, struct buffer *json)
{
    AUTO_JSON json_object *copy = report_shareable(report, share);
    AUTO_FILE FILE *out = open_memstream(&json->data, &json->size);

    if (!copy || !out)
        return false;
    if (!provenance_host(copy))
        name_this_host(copy);
    json_write(out, copy);
    return fflush(out) == 0 && !ferror(out);
}
