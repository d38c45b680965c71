#include "report/stored.h"

#include "lib/base/error.h"
#include "lib/input/source.h"
#include "report/report.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

static size_t byte_order_mark(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

json_object *json_parse(const char *text, size_t size, struct inquest_error *error)
{
    size_t skipped = byte_order_mark(text, size);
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

/* Ours all name their schema early on, however they have been reformatted since. */
static bool looks_like_ours(struct source *source)
{
    size_t size = source_fill(source, SOURCE_BUFFER_SIZE);
    const char *text = (const char *)source->at, *end = text + size;

    for (text += byte_order_mark(text, size); text < end && isspace((unsigned char)*text);)
        text++;
    return text < end && *text == '{' &&
           (size == SOURCE_BUFFER_SIZE || memmem(text, (size_t)(end - text), "\"schema\"", 8));
}

static bool copy_all(struct source *source, FILE *out, struct inquest_error *error)
{
    for (size_t total = 0, size; (size = source_fill(source, 1)); source->at += size) {
        if ((total += size) > MAX_DOCUMENT_SIZE)
            return error_set(error, INQUEST_ERROR_LIMIT, "it is larger than the limit of %d MiB",
                             MAX_DOCUMENT_SIZE >> 20);
        fwrite(source->at, 1, size, out);
    }
    return !error->kind && (fflush(out) == 0 || error_no_memory(error));
}

static void cleanup_source(struct source **source)
{
    source_destroy(*source);
}

json_object *json_read(const struct inquest_reader *reader, struct inquest_error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;

    error->kind = 0;
    CLEANUP(cleanup_source) struct source *source = source_open(reader, error);
    AUTO_FILE FILE *copy = open_memstream(&text, &size);
    if (!source || !copy)
        error_no_memory(error);
    else if (looks_like_ours(source))
        return copy_all(source, copy, error) ? json_parse(text, size, error) : NULL;
    else if (!error->kind)
        error_set(error, INQUEST_ERROR_NOT_A_CORE,
                  "it is not the JSON output of inquest, which starts with { and has a \"schema\"");
    return NULL;
}

static ssize_t read_fd(void *fd, void *buffer, size_t size)
{
    return read(*(int *)fd, buffer, size);
}

json_object *json_read_fd(int fd, struct inquest_error *error)
{
    return json_read(&(struct inquest_reader){&fd, read_fd, NULL}, error);
}

json_object *json_read_file(const char *path, struct inquest_error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        return json_read_fd(fd, error);
    error_set(error, INQUEST_ERROR_SYSTEM, "cannot open it: %m");
    return NULL;
}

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
