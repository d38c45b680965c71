#include "cmd/collector/partial_report.h"

#include "lib/base/error.h"
#include "report/strict_json.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <unistr.h>

/* Our own reports nest 5 deep, and their threads lie at THREAD_DEPTH. */
enum { MAX_DEPTH = 30, THREAD_DEPTH = 2 };
/* What json-c allocates, roughly, for a container, for a value and for a byte of text. */
enum { CONTAINER_COST = 800, VALUE_COST = 100, BYTE_COST = 2 };
enum { LARGE_COST = 2 << 20, MAX_COST = 256 << 20 };

static pthread_mutex_t large_report_lock = PTHREAD_MUTEX_INITIALIZER;

/* The part of the text that json-c is given next. */
struct piece {
    size_t start, end;
    int depth; /* at its end */
    uint64_t cost;
};

static bool refuse(const struct buffer *text, size_t offset, const char *why,
                   struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid JSON: %s at byte %zu",
                     offset >= text->size ? "it ends early" : why, offset);
}

/* Moves on to the next comma that could end a thread. json-c has no limit on its memory, so the
 * cost is reckoned first. It also takes NaN, single quotes and control bytes in strings, which are
 * refused here because the text will be served again as it came. */
static bool next_piece(struct piece *piece, const struct buffer *text, struct inquest_error *error)
{
    size_t at = piece->end;
    bool in_string = false;

    *piece = (struct piece){at, at, piece->depth};
    while (at < text->size) {
        unsigned char byte = (unsigned char)text->data[at++];
        if (byte == '"') {
            in_string = !in_string;
        } else if (in_string && byte >= ' ') {
            at += byte == '\\' && at < text->size;
        } else if (in_string || !byte || !strchr(" :,\n{}[]0123456789+-.Eaeflnrstu\t\r", byte)) {
            return refuse(text, at - 1, "unexpected character", error);
        } else if (byte == '{' || byte == '[') {
            piece->cost += CONTAINER_COST;
            if (++piece->depth > MAX_DEPTH)
                return error_set(error, INQUEST_ERROR_DAMAGED, "it nests more than %d deep",
                                 MAX_DEPTH);
        } else if (byte == '}' || byte == ']') {
            piece->depth--;
        } else if (byte == ',') {
            piece->cost += VALUE_COST;
            if (piece->depth <= THREAD_DEPTH)
                break;
        }
    }
    piece->end = at;
    piece->cost += BYTE_COST * (uint64_t)(at - piece->start);
    return true;
}

/* The array of threads so far, or NULL if the tokener is elsewhere. json-c has no function that
 * gives an unfinished value. */
static json_object *unfinished_threads(const json_tokener *tokener)
{
    const char *key = tokener->stack[0].obj_field_name;

    return tokener->depth == 1 && key && strcmp(key, "threads") == 0 ? tokener->stack[1].current
                                                                     : NULL;
}

static void leave_out_last(struct partial_report *report, json_object *threads)
{
    size_t last = json_count(threads) - 1;

    if (report->visit_left_out)
        report->visit_left_out(report->context, json_object_array_get_idx(threads, last));
    json_object_array_del_idx(threads, last, 1);
    report->threads_left_out++;
}

static bool parse_pieces(struct partial_report *report, json_tokener *tokener,
                         const struct buffer *text, struct inquest_error *error)
{
    uint64_t essential_cost = 0, later_threads_cost = 0;
    struct piece piece = {0};

    do {
        if (!next_piece(&piece, text, error))
            return false;
        if (report->threads_left_out && !report->visit_left_out && piece.depth == THREAD_DEPTH &&
            unfinished_threads(tokener)) {
            report->threads_left_out++;
            continue;
        }
        if (essential_cost + piece.cost > MAX_COST)
            return error_set(error, INQUEST_ERROR_LIMIT,
                             "even a thread at a time, it would take more than %d MiB to parse",
                             MAX_COST >> 20);
        if (!report->is_large && essential_cost + later_threads_cost + piece.cost > LARGE_COST) {
            report->is_large = true;
            pthread_mutex_lock(&large_report_lock);
        }
        report->root =
            json_parse_strictly(tokener, text->data + piece.start, (int)(piece.end - piece.start));

        json_object *threads = unfinished_threads(tokener);
        if (json_count(threads) < 2)
            essential_cost += piece.cost;
        else if ((later_threads_cost += piece.cost) > report->thread_room)
            leave_out_last(report, threads);
    } while (piece.end < text->size && json_tokener_get_error(tokener) == json_tokener_continue);

    enum json_tokener_error failure = json_tokener_get_error(tokener);
    return report->root ||
           refuse(text, piece.start + json_tokener_get_parse_end(tokener),
                  failure == json_tokener_success ? "object expected"
                                                  : json_tokener_error_desc(failure),
                  error);
}

bool partial_report_parse(struct partial_report *report, const struct buffer *text,
                          struct inquest_error *error)
{
    if (!text->size)
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is empty");
    if (u8_check((const uint8_t *)text->data, text->size))
        return error_set(error, INQUEST_ERROR_DAMAGED, "it is not valid UTF-8");

    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return error_no_memory(error);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    bool parsed = parse_pieces(report, tokener, text, error);
    json_tokener_free(tokener);

    /* No comma follows the last thread, so it is still there. */
    json_object *threads = json_get(report->root, "threads");
    if (report->threads_left_out && json_count(threads) > 1)
        leave_out_last(report, threads);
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
