#include "cmd/upload/body.h"

#include "report/labels.h"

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
    add_labels(copy, share);
    json_write(out, copy);
    return fflush(out) == 0 && !ferror(out);
}
