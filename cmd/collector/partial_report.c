#include "cmd/collector/partial_report.h"

#include "lib/base/error.h"
#include "report/strict_json.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>

/* Our own reports nest 5 deep, and their threads lie at THREAD_DEPTH. */
enum { MAX_DEPTH = 30, THREAD_DEPTH = 2 };
/* What json-c allocates, roughly, for a container, for a value and for a byte of text. */
enum { CONTAINER_COST = 800, VALUE_COST = 100, BYTE_COST = 2 };
enum { LARGE_COST = 2 << 20, MAX_COST = 256 << 20 };

static pthread_mutex_t large_report_lock = PTHREAD_MUTEX_INITIALIZER;

/* Text up to a comma or a closing bracket that could end a thread, which is then at `end`. */
struct piece {
    size_t start, end;
    int depth;          /* before that comma or bracket */
    bool opens_threads; /* it holds the bracket after the report's key "threads" */
    uint64_t cost;
};

/* The threads after the first, from the comma before them to the bracket after them. */
struct later_threads {
    size_t start, end;
    uint64_t cost, largest_cost, cost_of_rest;
};

static bool refuse(const struct buffer *text, size_t offset, const char *why,
                   struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid JSON: %s at byte %zu",
                     offset >= text->size ? "it ends early" : why, offset);
}

/* json-c has no limit on its memory, so the cost is reckoned first. It also takes NaN, single
 * quotes and control bytes in strings, which are refused here because the text will be served
 * again as it came. */
static bool read_piece(struct piece *piece, const struct buffer *text, struct inquest_error *error)
{
    static const char key[] = "\"threads\"";
    size_t at = piece->start, string = 0;
    bool in_string = false;

    for (; at < text->size; at++) {
        unsigned char byte = (unsigned char)text->data[at];
        if (in_string && byte > '"' && byte != '\\')
            continue;
        if (byte == '"') {
            in_string = !in_string;
            string = in_string ? at : string;
        } else if (in_string && byte >= ' ') {
            at += byte == '\\' && at + 1 < text->size;
        } else if (in_string || !byte || !strchr(" :,\n{}[]0123456789+-.Eaeflnrstu\t\r", byte)) {
            return refuse(text, at, "unexpected character", error);
        } else if (byte == '{' || byte == '[') {
            piece->cost += CONTAINER_COST;
            if (++piece->depth > MAX_DEPTH)
                return error_set(error, INQUEST_ERROR_DAMAGED, "it nests more than %d deep",
                                 MAX_DEPTH);
            piece->opens_threads |= byte == '[' && piece->depth == THREAD_DEPTH &&
                                    at - string >= strlen(key) &&
                                    memcmp(text->data + string, key, strlen(key)) == 0;
        } else if (byte == ',' || byte == '}' || byte == ']') {
            piece->cost += VALUE_COST;
            if (piece->depth <= THREAD_DEPTH)
                break;
            piece->depth -= byte != ',';
        }
    }
    piece->end = at;
    piece->cost += BYTE_COST * (uint64_t)(at - piece->start);
    return true;
}

static bool find_later_threads(struct later_threads *later, const struct buffer *text,
                               struct inquest_error *error)
{
    bool is_among_them = false;

    for (struct piece piece = {0}; piece.start < text->size;) {
        if (!read_piece(&piece, text, error))
            return false;
        bool is_comma = piece.end < text->size && text->data[piece.end] == ',';
        if (is_among_them) {
            later->end = piece.end;
            later->cost += piece.cost;
            later->largest_cost = MAX(later->largest_cost, piece.cost);
        } else {
            later->cost_of_rest += piece.cost;
        }
        /* Of two keys that are the same, json-c takes the last. */
        if (piece.opens_threads)
            *later = (struct later_threads){piece.end, piece.end,
                                            .cost_of_rest = later->cost_of_rest + later->cost};
        is_among_them = is_comma && (is_among_them || piece.opens_threads);
        piece = (struct piece){piece.end + 1, .depth = piece.depth - !is_comma};
    }
    return true;
}

/* Goes on from where the tokener is. The value stays NULL if it needs more. */
static bool feed(json_tokener *tokener, const struct buffer *text, size_t start, size_t end,
                 json_object **value, struct inquest_error *error)
{
    *value = json_parse_strictly(tokener, text->data + start, (int)(end - start));

    enum json_tokener_error failure = json_tokener_get_error(tokener);
    return *value || (failure == json_tokener_continue && end < text->size) ||
           refuse(text, start + json_tokener_get_parse_end(tokener),
                  failure ? json_tokener_error_desc(failure) : "object expected", error);
}

/* As the only element of an array, so that a number has an end and a null is a value. */
static json_object *parse_thread(json_tokener *tokener, const struct buffer *text,
                                 const struct piece *piece, struct inquest_error *error)
{
    json_object *none;

    json_tokener_reset(tokener);
    json_parse_strictly(tokener, "[", 1);
    if (!feed(tokener, text, piece->start, piece->end, &none, error))
        return NULL;
    AUTO_JSON json_object *array = json_parse_strictly(tokener, "]", 1);
    if (json_count(array) == 1)
        return json_object_get(array);
    refuse(text, piece->end, "unexpected character", error);
    return NULL;
}

static bool parse_later_threads(struct partial_report *report, json_tokener *tokener,
                                const struct buffer *text, const struct later_threads *later,
                                struct inquest_error *error)
{
    json_object *threads = json_get(report->root, "threads");
    uint64_t kept_cost = 0;

    if (later->start < later->end && !json_count(threads))
        return refuse(text, later->start, "unexpected character", error);
    for (struct piece piece = {.end = later->start}; piece.end < later->end;) {
        piece = (struct piece){piece.end + 1, .depth = THREAD_DEPTH};
        read_piece(&piece, text, error);
        bool has_room = kept_cost + piece.cost <= report->thread_room;
        if (!report->wants_thread && (!has_room || report->threads_left_out)) {
            report->threads_left_out++;
            continue;
        }
        AUTO_JSON json_object *array = parse_thread(tokener, text, &piece, error);
        if (!array)
            return false;
        json_object *thread = json_object_array_get_idx(array, 0);
        if ((report->wants_thread &&
             !report->wants_thread(report->context, report->root, thread)) ||
            !has_room) {
            report->threads_left_out++;
        } else {
            kept_cost += piece.cost;
            json_append(threads, json_object_get(thread));
        }
    }
    return true;
}

bool partial_report_parse(struct partial_report *report, const struct buffer *text,
                          struct inquest_error *error)
{
    struct later_threads later = {0};

    if (!text->size)
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is empty");
    if (u8_check((const uint8_t *)text->data, text->size))
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid UTF-8");
    if (!find_later_threads(&later, text, error))
        return false;
    if (later.cost_of_rest + later.largest_cost > MAX_COST)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "even a thread at a time, it would take more than %d MiB to parse",
                         MAX_COST >> 20);
    report->is_large = later.cost_of_rest + later.cost > LARGE_COST;
    if (report->is_large)
        pthread_mutex_lock(&large_report_lock);

    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return error_no_memory(error);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    bool parsed = later.start == later.end
                      ? feed(tokener, text, 0, text->size, &report->root, error)
                      : feed(tokener, text, 0, later.start, &report->root, error) &&
                            feed(tokener, text, later.end, text->size, &report->root, error) &&
                            parse_later_threads(report, tokener, text, &later, error);
    json_tokener_free(tokener);
    return parsed;
}

void partial_report_deinit(struct partial_report *report)
{
    json_object_put(report->root);
    if (report->is_large) {
        malloc_trim(0);
        pthread_mutex_unlock(&large_report_lock);
    }
}
