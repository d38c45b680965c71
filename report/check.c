#include "report/check.h"

#include "lib/base/error.h"
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

bool schema_check(json_object *document, struct inquest_error *error)
{
    int64_t schema = json_get_number(document, "schema");

    if (schema > REPORT_SCHEMA)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "it has schema %" PRId64 ", from a newer inquest; this one reads up to %d",
                         schema, REPORT_SCHEMA);
    return schema > 0 || error_set(error, INQUEST_ERROR_NOT_A_CORE,
                                   "its \"schema\" is missing, or is not a whole number");
}

bool is_hex(const char *text, size_t length)
{
    return text && strspn(text, "0123456789abcdef") == length && !text[length];
}

bool report_check(json_object *report, struct inquest_error *error)
{
    if (!is_hex(json_get_text(report, "id"), ID_LENGTH) ||
        !json_count(json_get(report, "threads")) ||
        !is_hex(json_get_text(json_get(report, "signature"), "hash"), HASH_LENGTH))
        return json_get_number(report, "schema") > REPORT_SCHEMA && json_get(report, "threads")
                   ? schema_check(report, error)
                   : error_set(error, INQUEST_ERROR_NOT_A_CORE,
                               "it is JSON, but not an inquest report");
    return schema_check(report, error);
}
