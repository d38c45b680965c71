#include "cmd/hook/examiner_result.h"

#include "lib/base/array.h"
#include "report/json_read.h"

#include <string.h>

/* The examiner has read an untrusted file, so only the fields that come from a core are kept. */
static json_object *copy_core_fields(json_object *untrusted)
{
    static const char *const keys[] = {"schema",  "id",         "process", "crash",   "signature",
                                       "threads", "goroutines", "modules", "warnings"};
    struct inquest_error ignored;

    if (!report_check(untrusted, &ignored) ||
        !json_object_is_type(json_get(untrusted, "process"), json_type_object))
        return NULL;
    json_object *report = json_object_new_object();
    for (size_t i = 0; i < LENGTH(keys); i++)
        json_set(report, keys[i], json_object_get(json_get(untrusted, keys[i])));
    return report;
}

void examiner_result_parse(struct examiner_result *result, struct buffer *output, bool is_whole)
{
    const char *end = output->size ? memchr(output->data, '\n', output->size) : NULL;
    size_t size = end ? (size_t)(end + 1 - output->data) : 0;
    struct inquest_error ignored;
    AUTO_JSON json_object *untrusted = end ? json_parse(output->data, size - 1, &ignored) : NULL;

    result->report = copy_core_fields(untrusted);
    result->unindexed = json_object_get(json_get(untrusted, "unindexed"));
    if (result->report && is_whole && output->size > size) {
        memmove(output->data, output->data + size, output->size -= size);
        result->slim = *output;
        *output = (struct buffer){0};
    }
}

void examiner_result_deinit(struct examiner_result *result)
{
    json_object_put(result->report);
    json_object_put(result->unindexed);
    buffer_deinit(&result->slim);
}
