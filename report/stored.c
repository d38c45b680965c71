#include "report/stored.h"

#include "lib/base/error.h"
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

json_object *json_parse(const char *text, size_t size, struct inquest_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skipped = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    json_tokener *tokener = json_tokener_new();

    if (!tokener) {
        error_no_memory(error);
        return NULL;
    }
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *value = json_tokener_parse_ex(tokener, text + skipped, (int)(size - skipped));
    enum json_tokener_error failure = json_tokener_get_error(tokener);
    if (!value)
        error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid JSON: %s at byte %zu",
                  failure == json_tokener_continue ? "it ends early"
                                                   : json_tokener_error_desc(failure),
                  json_tokener_get_parse_end(tokener));
    json_tokener_free(tokener);
    return value;
}

json_object *json_read_file(const char *path, struct inquest_error *error)
{
    AUTO_FILE FILE *file = fopen(path, "re");
    AUTO_FREE char *text = NULL;
    size_t size = 0;

    for (size_t capacity = 64 << 10; file && capacity <= MAX_DOCUMENT_SIZE; capacity *= 2) {
        char *larger = realloc(text, capacity);
        if (!larger)
            break;
        text = larger;
        size += fread(text + size, 1, capacity - size, file);
        if (ferror(file))
            break;
        if (size < capacity)
            return json_parse(text, size, error);
    }
    if (size == MAX_DOCUMENT_SIZE)
        error_set(error, INQUEST_ERROR_LIMIT, "it is larger than the limit of %d MiB",
                  MAX_DOCUMENT_SIZE >> 20);
    else
        error_set(error, INQUEST_ERROR_SYSTEM, "cannot read it: %m");
    return NULL;
}

bool report_check(json_object *report, struct inquest_error *error)
{
    const char *id = json_get_text_or(report, "id", "");
    int64_t schema = json_get_number(report, "schema");

    if (schema > REPORT_SCHEMA)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "it has schema %" PRId64 ", from a newer inquest; this one reads up to %d",
                         schema, REPORT_SCHEMA);
    if (schema < 1 || strlen(id) != 32 || id[strspn(id, "0123456789abcdef")] ||
        !json_count(json_get(report, "threads")))
        return error_set(error, INQUEST_ERROR_NOT_A_CORE, "it is JSON, but not an inquest report");
    return true;
}
