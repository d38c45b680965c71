#include "report/json_read.h"

#include "lib/base/error.h"
#include "lib/base/io.h"
#include "lib/input/source.h"
#include "report/repeated_frames.h"
#include "report/strict_json.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Text that marks a document as ours, as we write it or with its keys sorted, spaces aside. */
static const char *const marks[] = {
    "\"schema\":1,\"id\":\"",     "\"schema\":1,\"groups\":[", "\"signature\":{\"version\":",
    "\"signature\":{\"hash\":\"", "\"crash\":{\"address\":",   "\"crash\":{\"cause\":",
    "\"failures\":[{\"error\":",  "\"groups\":[{\"cores\":[",
};

enum { LARGE_DOCUMENT_SIZE = 1 << 20 };

struct documents {
    struct source *source;
    json_tokener *tokener;
    size_t offset, compressed_groups;
    bool is_marked; /* if it cannot be parsed, it is a damaged one of ours, not someone else's */
};

static size_t byte_order_mark(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* False on failure. `value` stays NULL if more text is needed. */
static bool parse_some(json_tokener *tokener, const char *text, size_t size, size_t offset,
                       json_object **value, struct inquest_error *error)
{
    /* Before 0.17, json-c has no error for a failed allocation, and can drop what did not fit. */
    errno = 0;
    *value = json_parse_strictly(tokener, text, (int)size);
    enum json_tokener_error failure = json_tokener_get_error(tokener);
    if (errno == ENOMEM) {
        json_object_put(*value);
        *value = NULL;
        return error_no_memory(error);
    }
    return *value || failure == json_tokener_continue ||
           error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid JSON: %s at byte %zu",
                     failure ? json_tokener_error_desc(failure) : "a bare null",
                     offset + json_tokener_get_parse_end(tokener));
}

static bool ends_early(size_t offset, struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_DAMAGED,
                     "it is not valid JSON: it ends early at byte %zu", offset);
}

json_object *json_parse(const char *text, size_t size, struct inquest_error *error)
{
    size_t skipped = byte_order_mark(text, size);
    json_tokener *tokener = json_tokener_new();
    json_object *value;

    if (!tokener) {
        error_no_memory(error);
        return NULL;
    }
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    if (parse_some(tokener, text + skipped, size - skipped, skipped, &value, error) && !value)
        ends_early(size, error);
    json_tokener_free(tokener);
    return value;
}

static bool too_large(struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_LIMIT, "it is larger than the limit of %d MiB for JSON",
                     MAX_DOCUMENT_SIZE >> 20);
}

/* Someone else's JSON may be huge, so it is told from ours by its first bytes. */
static bool check_head(struct documents *self, struct inquest_error *error)
{
    size_t size = source_fill(self->source, SOURCE_BUFFER_SIZE), length = 0;
    const uint8_t *head = self->source->at;
    AUTO_FREE char *text = malloc(size + 1);

    if (!text)
        return error_no_memory(error);
    /* Ours after a comment or a Markdown fence is refused by the parser, not taken for a log. */
    const uint8_t *line_end =
        size && *head && strchr("`/#", *head) ? memchr(head, '\n', size) : NULL;
    /* This leaves the same of UTF-16 as of UTF-8, with or without a byte-order mark. */
    for (size_t i = line_end ? (size_t)(line_end - head) : 0;
         i < size && (!length || *text == '{' || *text == '['); i++)
        if (head[i] > ' ' && isascii(head[i]))
            text[length++] = (char)head[i];
    text[length] = '\0';
    for (size_t i = 0; i < LENGTH(marks); i++)
        self->is_marked |= strstr(text, marks[i]) != NULL;
    /* People delete a baseline's last bug by hand, which leaves a comma. */
    if (strstr(text, "\"baseline\":") && strstr(text, "\"bugs\":[")) {
        self->is_marked = true;
        json_tokener_set_flags(self->tokener, 0);
    }
    if (self->is_marked && memchr(head, 0, 4))
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "it is JSON in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'");
    if (self->is_marked || strstr(text, "\"schema\""))
        return true;
    return !error->kind &&
           error_set(error, INQUEST_ERROR_NOT_A_CORE,
                     "it is not the JSON output of inquest, which starts with { and has a "
                     "\"schema\"");
}

static bool documents_open(struct documents *self, const struct inquest_reader *reader,
                           struct inquest_error *error)
{
    error->kind = 0;
    *self = (struct documents){source_open(reader, error), json_tokener_new()};
    if (!self->source || !self->tokener)
        return error_no_memory(error);
    json_tokener_set_flags(self->tokener, STRICT_JSON_SEQUENCE);
    return check_head(self, error);
}

static void documents_close(struct documents *self)
{
    source_destroy(self->source);
    if (self->tokener)
        json_tokener_free(self->tokener);
}

static void advance(struct documents *self, size_t size)
{
    self->source->at += size;
    self->offset += size;
}

/* Files that were joined with cat can each have had a byte-order mark. */
static bool has_more(struct documents *self)
{
    for (size_t size; (size = source_fill(self->source, 3));) {
        const char *text = (const char *)self->source->at;
        size_t blank = isspace((unsigned char)*text) ? 1 : byte_order_mark(text, size);
        if (!blank || self->offset > MAX_DOCUMENT_SIZE)
            return true;
        advance(self, blank);
    }
    return false;
}

/* Nearly all of a large summary is its groups' examples, so each is compressed as soon as it has
 * been parsed. json-c has no call for that; its stack holds the containers that are still open. */
static void compress_examples(struct documents *self)
{
    const struct json_tokener_srec *open = self->tokener->stack;

    if (self->offset < LARGE_DOCUMENT_SIZE || self->tokener->depth < 1 ||
        strcmp(open[0].obj_field_name ?: "", "groups") != 0)
        return;
    for (; self->compressed_groups < json_count(open[1].current); self->compressed_groups++) {
        json_object *group = json_object_array_get_idx(open[1].current, self->compressed_groups);
        json_set(group, "example", json_compressed(json_get(group, "example")));
    }
}

static json_object *next_value(struct documents *self, struct inquest_error *error)
{
    CLEANUP(repeated_frames_deinit) struct repeated_frames repeated = {0};
    json_object *value = NULL;

    self->compressed_groups = 0;
    while (!value) {
        compress_examples(self);
        size_t size = source_fill(self->source, 1), piece;
        const char *text = (const char *)self->source->at;
        if (!size && !error->kind)
            ends_early(self->offset, error);
        if (self->offset > MAX_DOCUMENT_SIZE)
            too_large(error);
        if (error->kind)
            return NULL;
        size_t taken = repeated_frames_take(&repeated, self->tokener, text, size, &piece);
        if (!taken && !parse_some(self->tokener, text, piece, self->offset, &value, error))
            return NULL;
        advance(self, taken ?: json_tokener_get_parse_end(self->tokener));
    }
    return value;
}

struct visits {
    json_visitor *visit;
    void *context;
    size_t count, taken, first_refused; /* counted from 1 */
    struct inquest_error refusal;
};

static void visit_one(struct visits *visits, json_object *document)
{
    struct inquest_error error;

    visits->count++;
    if (visits->visit(visits->context, document, &error)) {
        visits->taken++;
    } else if (!visits->first_refused) {
        visits->first_refused = visits->count;
        visits->refusal = error;
    }
}

static bool read_each(const struct inquest_reader *reader, uint64_t size, struct visits *visits,
                      struct inquest_error *error)
{
    CLEANUP(documents_close) struct documents documents;

    if (!documents_open(&documents, reader, error))
        return false;
    if (size > MAX_DOCUMENT_SIZE)
        too_large(error);
    while (!error->kind && has_more(&documents)) {
        AUTO_JSON json_object *value = next_value(&documents, error);
        JSON_FOR_EACH (element, value)
            visit_one(visits, element);
        if (value && !json_object_is_type(value, json_type_array))
            visit_one(visits, value);
        if (!documents.is_marked && !visits->taken)
            break;
    }
    if (!error->kind && !visits->count)
        error_set(error, INQUEST_ERROR_NOT_A_CORE, "it is JSON, but holds no document");
    if (error->kind && error->kind != INQUEST_ERROR_SYSTEM && !documents.is_marked &&
        !visits->taken)
        error->kind = INQUEST_ERROR_NOT_A_CORE;
    if (!error->kind && visits->first_refused) {
        *error = visits->refusal;
        if (visits->taken)
            error_set(error,
                      error->kind == INQUEST_ERROR_NOT_A_CORE ? INQUEST_ERROR_DAMAGED : error->kind,
                      "document %zu of %zu: %s", visits->first_refused, visits->count,
                      visits->refusal.message);
    }
    return !error->kind;
}

static ssize_t read_fd(void *fd, void *buffer, size_t size)
{
    return read_waiting(*(int *)fd, buffer, size);
}

bool json_read_each(const struct inquest_reader *reader, json_visitor *visit, void *context,
                    struct inquest_error *error)
{
    return read_each(reader, 0, &(struct visits){visit, context}, error);
}

bool json_read_each_fd(int fd, json_visitor *visit, void *context, struct inquest_error *error)
{
    struct stat status = {0};

    fstat(fd, &status);
    return read_each(&(struct inquest_reader){&fd, read_fd, NULL}, (uint64_t)status.st_size,
                     &(struct visits){visit, context}, error);
}

bool json_read_each_file(const char *path, json_visitor *visit, void *context,
                         struct inquest_error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd >= 0 ? json_read_each_fd(fd, visit, context, error)
                   : error_set(error, INQUEST_ERROR_SYSTEM, "cannot open it: %m");
}

static bool keep_first(void *context, json_object *document, struct inquest_error *error)
{
    json_object **kept = context;

    if (*kept)
        return error_set(error, INQUEST_ERROR_DAMAGED, "only one JSON document is wanted here");
    *kept = json_object_get(document);
    return true;
}

json_object *json_read_file(const char *path, struct inquest_error *error)
{
    AUTO_JSON json_object *document = NULL;
    return json_read_each_file(path, keep_first, &document, error) ? json_object_get(document)
                                                                   : NULL;
}
