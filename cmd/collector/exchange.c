#include "cmd/collector/exchange.h"

#include "cmd/collector/pages/layout.h"
#include "lib/base/array.h"

#include <malloc.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

/* Requests in progress may hold this many reports of the largest size, or the least if that is
 * more. A small report is never turned away: the number of connections bounds those. */
enum { BUFFERED_REPORTS = 3, LEAST_BUFFERED = 64 << 20, SMALL_REPORT = 256 << 10 };

enum { LARGE_REPLY = 4 << 20 };

static const char *const standing_headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; "
                                "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

struct exchange *exchange_create(struct collector *collector, struct MHD_Connection *connection)
{
    struct exchange *exchange = malloc(sizeof *exchange);

    if (!exchange)
        return NULL;
    *exchange = (struct exchange){collector, connection};
    exchange->out = open_memstream(&exchange->reply.data, &exchange->reply.size);
    if (exchange->out)
        return exchange;
    free(exchange);
    return NULL;
}

static void drop_body(struct exchange *exchange)
{
    buffer_deinit(&exchange->body);
    exchange->collector->buffered -= exchange->reserved;
    exchange->body_room = exchange->reserved = 0;
}

void exchange_destroy(struct exchange *exchange)
{
    if (!exchange)
        return;
    drop_body(exchange);
    cleanup_file(&exchange->out);
    bool was_large = exchange->reply.size > LARGE_REPLY;
    buffer_deinit(&exchange->reply);
    free(exchange);
    if (was_large)
        malloc_trim(0);
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_parameter(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool exchange_check_size(struct exchange *exchange, uint64_t size)
{
    size_t limit = exchange->collector->max_report;

    return size <= limit ||
           exchange_fail(exchange, HTTP_TOO_LARGE,
                         "the report is larger than this collector's limit of %zu MiB",
                         limit >> 20);
}

bool exchange_reserve(struct exchange *exchange, size_t bytes)
{
    struct collector *collector = exchange->collector;
    size_t others = atomic_fetch_add(&collector->buffered, bytes) - exchange->reserved;

    exchange->reserved += bytes;
    /* One that is alone is let through: it may have been stored under a higher limit. */
    if (exchange->reserved <= SMALL_REPORT || !others ||
        others + exchange->reserved <=
            MAX(BUFFERED_REPORTS * collector->max_report, LEAST_BUFFERED))
        return true;
    exchange_set_header(exchange, "Retry-After", "1");
    return exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                         "the collector is busy with other large reports");
}

bool exchange_append(struct exchange *exchange, const char *data, size_t size)
{
    struct buffer *body = &exchange->body;

    if (!exchange_check_size(exchange, body->size + size) || !exchange_reserve(exchange, size))
        return false;
    if (body->size + size > exchange->body_room) {
        exchange->body_room = MAX(body->size + size, 2 * exchange->body_room);
        char *larger = realloc(body->data, exchange->body_room);
        if (!larger)
            return exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
        body->data = larger;
    }
    memcpy(body->data + body->size, data, size);
    body->size += size;
    return true;
}

FILE *exchange_reply(struct exchange *exchange, unsigned status, const char *content_type)
{
    exchange->status = status;
    exchange->content_type = content_type;
    return exchange->out;
}

void exchange_reply_json(struct exchange *exchange, unsigned status, json_object *object)
{
    fprintf(exchange_reply(exchange, status, TYPE_JSON), "%s\n", json_serialize(object, NULL));
}

void exchange_reply_buffer(struct exchange *exchange, unsigned status, const char *content_type,
                           struct buffer *reply)
{
    fclose(exchange_reply(exchange, status, content_type));
    exchange->out = NULL;
    free(exchange->reply.data);
    exchange->reply = *reply;
    *reply = (struct buffer){0};
}

bool exchange_fail(struct exchange *exchange, unsigned status, const char *format, ...)
{
    AUTO_JSON json_object *reply = json_object_new_object();
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    drop_body(exchange);
    json_set_text(reply, "error", message);
    if (exchange->wants_page)
        layout_write_error(exchange_reply(exchange, status, TYPE_HTML),
                           MHD_get_reason_phrase_for(status), message);
    else
        exchange_reply_json(exchange, status, reply);
    return false;
}

void exchange_set_header(struct exchange *exchange, const char *name, const char *value)
{
    exchange->header_name = name;
    snprintf(exchange->header_value, sizeof exchange->header_value, "%s", value);
}

enum MHD_Result exchange_send(struct exchange *exchange)
{
    if (exchange->out && (fflush(exchange->out) != 0 || ferror(exchange->out)))
        return MHD_NO;

    struct MHD_Response *response = MHD_create_response_from_buffer(
        exchange->reply.size, exchange->reply.data, MHD_RESPMEM_PERSISTENT);
    bool whole =
        response && MHD_add_response_header(response, "Content-Type", exchange->content_type);
    for (size_t i = 0; whole && i < LENGTH(standing_headers); i++)
        whole = MHD_add_response_header(response, standing_headers[i][0], standing_headers[i][1]);
    if (whole && exchange->header_name)
        whole = MHD_add_response_header(response, exchange->header_name, exchange->header_value);

    enum MHD_Result result =
        whole ? MHD_queue_response(exchange->connection, exchange->status, response) : MHD_NO;
    if (response)
        MHD_destroy_response(response);
    return result;
}
