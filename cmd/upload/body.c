#include "cmd/upload/body.h"

#include "cmd/upload/provenance.h"
#include "report/labels.h"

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

static void add_labels(json_object *copy, struct share_options share)
{
    AUTO_JSON json_object *labels = json_object_new_object();
    struct label_text own;

    labels_format(json_get(copy, "labels"), "\n", &own);
    labels_add_list(labels, own.text, "\n");
    labels_add_list(labels, share.set_labels, LABEL_SETTING_SEPARATORS);
    labels_add_list(labels, share.labels, "\n");
    if (labels && json_object_object_length(labels))
        json_set(copy, "labels", json_object_get(labels));
}

bool upload_body_serialize(json_object *report, struct share_options share, struct buffer *json)
{
    AUTO_JSON json_object *copy = report_shareable(report, share);
    AUTO_FILE FILE *out = open_memstream(&json->data, &json->size);

    if (!copy || !out)
        return false;
    if (!provenance_host(copy))
        name_this_host(copy);
    add_labels(copy, share);
    json_write(out, copy);
    return fflush(out) == 0 && !ferror(out);
}
