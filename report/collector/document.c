#include "report/collector/document.h"

#include "lib/base/error.h"
#include "report/stored.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <unistr.h>

/* A report of 10,000 threads has 400,000 containers and 3 million commas, and nests 5 deep. */
enum { MAX_DEPTH = 30, MAX_CONTAINERS = 1 << 20, MAX_COMMAS = 8 << 20 };
/* What json-c allocates, roughly. */
enum { CONTAINER_BYTES = 800, VALUE_BYTES = 100, LARGE_TREE_BYTES = 2 << 20 };

static pthread_mutex_t large_turn = PTHREAD_MUTEX_INITIALIZER;

struct shape {
    size_t containers, commas;
    int depth;
};

/* Stops at the closing quote, at a byte that no string may hold, or at the end. */
static const char *skip_string(const char *at, const char *end)
{
    while (at < end && *at != '"' && (unsigned char)*at >= ' ')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

static bool refuse_byte(const struct buffer *text, const char *at, struct inquest_error *error)
{
    if (at == text->data + text->size)
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid JSON: it ends early");
    return error_set(error, INQUEST_ERROR_DAMAGED,
                     "it is not valid JSON: unexpected character at byte %td", at - text->data);
}

/* Also refuses what json-c lets through, such as NaN, single quotes and bare control bytes: the
 * text is served again as it came. */
static bool measure(const struct buffer *text, struct shape *shape, struct inquest_error *error)
{
    const char *end = text->data + text->size;

    for (const char *at = text->data; at < end; at++) {
        if (*at == '"') {
            at = skip_string(at + 1, end);
            if (at == end || *at != '"')
                return refuse_byte(text, at, error);
        } else if (*at == '{' || *at == '[') {
            shape->containers++;
            if (++shape->depth > MAX_DEPTH)
                return error_set(error, INQUEST_ERROR_DAMAGED, "it nests more than %d deep",
                                 MAX_DEPTH);
        } else if (*at == '}' || *at == ']') {
            shape->depth--;
        } else if (*at == ',') {
            shape->commas++;
        } else if (!*at || !strchr(": \t\r\n0123456789+-.Eaeflnrstu", *at)) {
            return refuse_byte(text, at, error);
        }
    }
    return true;
}

bool document_parse(struct document *document, const struct buffer *text,
                    struct inquest_error *error)
{
    struct shape shape = {0};

    *document = (struct document){0};
    if (!text->size)
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is empty");
    if (u8_check((const uint8_t *)text->data, text->size))
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid UTF-8");
    if (!measure(text, &shape, error))
        return false;
    if (shape.containers > MAX_CONTAINERS || shape.commas > MAX_COMMAS)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "it has more than %d objects and arrays, or %d values", MAX_CONTAINERS,
                         MAX_COMMAS);
    document->is_large =
        text->size + shape.containers * CONTAINER_BYTES + shape.commas * VALUE_BYTES >
        LARGE_TREE_BYTES;
    if (document->is_large)
        pthread_mutex_lock(&large_turn);
    document->root = json_parse(text->data, text->size, error);
    return document->root;
}

void document_deinit(struct document *document)
{
    json_object_put(document->root);
    if (document->is_large) {
        malloc_trim(0);
        pthread_mutex_unlock(&large_turn);
    }
    *document = (struct document){0};
}
