#include "cmd/collector/document.h"

#include "lib/base/error.h"
#include "report/strict_json.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>

#define SPACE " \t\r\n"
#define THREADS_KEY "\"threads\""

/* Our own reports nest 5 deep. */
enum { MAX_DEPTH = 30 };
/* What json-c allocates, roughly, for a container, for a value and for a byte of text. */
enum { CONTAINER_COST = 800, VALUE_COST = 100, BYTE_COST = 2 };
enum { LARGE_COST = 2 << 20, MAX_COST = 256 << 20 };

static pthread_mutex_t large_turn = PTHREAD_MUTEX_INITIALIZER;

/* Stops at the closing quote, at a byte that no string may hold, or at the end. */
static const char *skip_string(const char *at, const char *end)
{
    static const bool is_special[256] = {[0 ... ' ' - 1] = true, ['"'] = true, ['\\'] = true};

    for (; at < end; at++)
        if (is_special[(unsigned char)*at]) {
            if (*at != '\\')
                break;
            at += at + 1 < end;
        }
    return at;
}

static const char *skip_any(const char *at, const char *end, const char *bytes)
{
    while (at < end && *at && strchr(bytes, *at))
        at++;
    return at;
}

static bool refuse(const struct document *document, const char *at, const char *why,
                   struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid JSON: %s at byte %td",
                     at == document->end ? "it ends early" : why, at - document->text);
}

/* Refuses what json-c lets through, such as NaN, single quotes and bare control bytes: the text is
 * served again as it came. */
static bool check_bytes(const struct document *document, struct inquest_error *error)
{
    const char *end = document->end;
    int depth = 0;

    if (u8_check((const uint8_t *)document->text, (size_t)(end - document->text)))
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid UTF-8");
    for (const char *at = document->text; at < end; at++) {
        if (*at == '"') {
            at = skip_string(at + 1, end);
            if (at == end || *at != '"')
                return refuse(document, at, "unexpected character", error);
        } else if (*at == '{' || *at == '[') {
            if (++depth > MAX_DEPTH)
                return error_set(error, INQUEST_ERROR_DAMAGED, "it nests more than %d deep",
                                 MAX_DEPTH);
        } else if (*at == '}' || *at == ']') {
            depth--;
        } else if (*at != ':' && *at != ',' &&
                   (!*at || !strchr(SPACE "0123456789+-.Eaeflnrstu", *at))) {
            return refuse(document, at, "unexpected character", error);
        }
    }
    return true;
}

/* A member or an element. */
struct item {
    const char *end; /* the comma or bracket after it, or the end of the text */
    uint64_t cost;
    bool has_next;
};

static struct item measure(const char *start, const char *end)
{
    const char *at = start;
    uint64_t cost = VALUE_COST;

    for (int depth = 0; at < end; at++) {
        if (*at == '"') {
            at = skip_string(at + 1, end);
        } else if (*at == '{' || *at == '[') {
            depth++;
            cost += CONTAINER_COST;
        } else if (*at == '}' || *at == ']' || *at == ',') {
            if (!depth)
                break;
            depth -= *at != ',';
            cost += *at == ',' ? VALUE_COST : 0;
        }
    }
    return (struct item){at, cost + BYTE_COST * (uint64_t)(at - start), at < end && *at == ','};
}

/* An item at the end of the text if there is none, and then nothing is left out. */
static struct item find_first_thread(const char *text, const char *end)
{
    struct item member = {skip_any(text, end, SPACE)};

    for (member.has_next = member.end < end && *member.end == '{'; member.has_next;) {
        const char *at = skip_any(member.end + 1, end, SPACE);
        if (memmem(at, MIN((size_t)(end - at), strlen(THREADS_KEY)), THREADS_KEY,
                   strlen(THREADS_KEY))) {
            at = skip_any(at + strlen(THREADS_KEY), end, SPACE ":");
            at = at < end && *at == '[' ? skip_any(at + 1, end, SPACE) : end;
            return at < end && *at == '{' ? measure(at, end) : (struct item){end};
        }
        member = measure(at, end);
    }
    return (struct item){end};
}

/* From `start` to `stop`, but for the gap. */
static json_object *parse_around(const struct document *document, const char *start,
                                 const char *gap, const char *gap_end, const char *stop,
                                 struct inquest_error *error)
{
    json_tokener *tokener = json_tokener_new();

    if (!tokener) {
        error_no_memory(error);
        return NULL;
    }
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *value = json_parse_strictly(tokener, start, (int)(gap - start));
    if (gap_end < stop && json_tokener_get_error(tokener) == json_tokener_continue) {
        start = gap_end;
        value = json_parse_strictly(tokener, start, (int)(stop - start));
    }

    enum json_tokener_error failure = json_tokener_get_error(tokener);
    if (!value)
        refuse(document, start + json_tokener_get_parse_end(tokener),
               failure == json_tokener_success || failure == json_tokener_continue
                   ? "object expected"
                   : json_tokener_error_desc(failure),
               error);
    json_tokener_free(tokener);
    return value;
}

bool document_parse(struct document *document, const struct buffer *text, size_t room,
                    struct inquest_error *error)
{
    *document = (struct document){0};
    if (!text->size)
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is empty");

    const char *start = document->text = text->data, *end = document->end = start + text->size;
    if (!check_bytes(document, error))
        return false;

    struct item thread = find_first_thread(start, end);
    uint64_t whole = measure(start, end).cost, others = 0, largest_other = 0;
    for (document->next_thread = thread.end; thread.has_next;) {
        thread = measure(thread.end + 1, end);
        others += thread.cost;
        largest_other = MAX(largest_other, thread.cost);
        if (others <= room)
            document->next_thread = thread.end;
        else
            document->threads_left_out++;
    }
    if (whole - others + largest_other > MAX_COST)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "even a thread at a time, it would take more than %d MiB to parse",
                         MAX_COST >> 20);
    document->is_large = whole > LARGE_COST;
    if (document->is_large)
        pthread_mutex_lock(&large_turn);
    document->root = parse_around(document, start, document->next_thread, thread.end, end, error);
    return document->root;
}

json_object *document_take_thread(struct document *document, struct inquest_error *error)
{
    const char *start = document->next_thread + 1, *stop = measure(start, document->end).end;

    document->next_thread = stop;
    document->threads_left_out--;
    return parse_around(document, start, stop, stop, stop, error);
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
