#include "cmd/collector/http/request.h"

#include "cmd/collector/pages/layout.h"
#include "lib/base/array.h"

#include <ctype.h>
#include <malloc.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

/* Requests in progress may hold this many reports of the largest size, or LEAST_BUFFERED
 * bytes if that is more. A small report is never turned away: the number of connections bounds
 * those. */
enum { BUFFERED_REPORTS = 3, LEAST_BUFFERED = 64 << 20, SMALL_REPORT = 256 << 10 };

enum { LARGE_REPLY = 4 << 20 };

static const char *const headers_of_every_reply[][2] = {
    {"Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; "
                                "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    /* With no-referrer, a browser would hide the origin of the pages' own forms. */
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

struct request *request_create(struct collector *collector, struct MHD_Connection *connection)
{
    struct request *request = malloc(sizeof *request);

    if (!request)
        return NULL;
    *request = (struct request){collector, connection, .reply_file = -1};
    request->out = open_memstream(&request->reply.data, &request->reply.size);
    if (request->out)
        return request;
    free(request);
    return NULL;
}

static void drop_body(struct request *request)
{
    buffer_deinit(&request->body);
    incoming_file_deinit(&request->incoming);
    request->collector->buffered -= request->reserved;
    request->body_room = request->reserved = 0;
}

void request_destroy(struct request *request)
{
    if (!request)
        return;
    drop_body(request);
    cleanup_file(&request->out);
    cleanup_close(&request->reply_file);
    bool was_large = request->reply.size > LARGE_REPLY;
    buffer_deinit(&request->reply);
    free(request);
    if (was_large)
        malloc_trim(0);
}

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_parameter(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

uint64_t request_content_length(const struct request *request)
{
    return strtoull(request_header(request, "Content-Length") ?: "", NULL, 10);
}

bool request_require_length(struct request *request, const char *what)
{
    return (request_header(request, "Content-Length") &&
            !request_header(request, "Transfer-Encoding")) ||
           request_fail(request, MHD_HTTP_LENGTH_REQUIRED, "%s needs a Content-Length", what);
}

struct own_url request_own_url(const struct request *request)
{
    const char *host = request_header(request, "Host");
    const char *forwarded = request_header(request, "X-Forwarded-Proto");
    bool is_secure = (forwarded && strcasecmp(forwarded, "https") == 0) ||
                     MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_PROTOCOL);
    size_t length = 0;
    struct own_url url;

    while (host && host[length] &&
           (isalnum((unsigned char)host[length]) || strchr(".-_:[]", host[length])))
        length++;
    snprintf(url.text, sizeof url.text, "http%s://%.260s", is_secure ? "s" : "",
             length && !host[length] ? host : "HOST");
    return url;
}

bool request_check_size(struct request *request, uint64_t size)
{
    size_t limit = request->collector->max_report;

    return size <= limit ||
           request_fail(request, HTTP_TOO_LARGE,
                        "the report is larger than this collector's limit of %zu MiB", limit >> 20);
}

bool request_reserve(struct request *request, size_t bytes)
{
    struct collector *collector = request->collector;
    size_t others = atomic_fetch_add(&collector->buffered, bytes) - request->reserved;

    request->reserved += bytes;
    /* A lone request is let through: its report may have been stored under a higher limit. */
    if (request->reserved <= SMALL_REPORT || !others ||
        others + request->reserved <= MAX(BUFFERED_REPORTS * collector->max_report, LEAST_BUFFERED))
        return true;
    request_set_header(request, "Retry-After", "1");
    return request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "the collector is busy with other large reports");
}

bool request_append(struct request *request, const char *data, size_t size)
{
    struct buffer *body = &request->body;

    if (request->incoming.store) {
        return incoming_file_write(&request->incoming, data, size) ||
               request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot store the file: %m");
    }
    if (!request_check_size(request, body->size + size) || !request_reserve(request, size))
        return false;
    if (body->size + size > request->body_room) {
        request->body_room = MAX(body->size + size, 2 * request->body_room);
        char *larger = realloc(body->data, request->body_room);
        if (!larger)
            return request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
        body->data = larger;
    }
    memcpy(body->data + body->size, data, size);
    body->size += size;
    return true;
}

FILE *request_reply(struct request *request, unsigned status, const char *content_type)
{
    request->status = status;
    request->content_type = content_type;
    return request->out;
}

void request_reply_json(struct request *request, unsigned status, json_object *object)
{
    fprintf(request_reply(request, status, TYPE_JSON), "%s\n", json_serialize(object, NULL));
}

void request_reply_buffer(struct request *request, unsigned status, const char *content_type,
                          struct buffer *reply)
{
    fclose(request_reply(request, status, content_type));
    request->out = NULL;
    free(request->reply.data);
    request->reply = *reply;
    *reply = (struct buffer){0};
}

void request_reply_file(struct request *request, int fd)
{
    struct stat status = {0};

    fstat(fd, &status);
    request_reply_buffer(request, MHD_HTTP_OK, TYPE_BYTES,
                         &(struct buffer){NULL, (size_t)status.st_size});
    request->reply_file = fd;
}

bool request_refuse(struct request *request, const struct inquest_error *error)
{
    unsigned status = error->kind == INQUEST_ERROR_SYSTEM  ? MHD_HTTP_SERVICE_UNAVAILABLE
                      : error->kind == INQUEST_ERROR_LIMIT ? HTTP_TOO_LARGE
                                                           : MHD_HTTP_BAD_REQUEST;

    return request_fail(request, status, "%s", error->message);
}

bool request_fail(struct request *request, unsigned status, const char *format, ...)
{
    AUTO_JSON json_object *reply = json_object_new_object();
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    drop_body(request);
    json_set_text(reply, "error", message);
    if (request->wants_page)
        layout_write_error(request_reply(request, status, TYPE_HTML),
                           MHD_get_reason_phrase_for(status), message);
    else
        request_reply_json(request, status, reply);
    return false;
}

void request_set_header(struct request *request, const char *name, const char *value)
{
    request->header_name = name;
    snprintf(request->header_value, sizeof request->header_value, "%s", value);
}

enum MHD_Result request_send(struct request *request)
{
    if (request->out && (fflush(request->out) != 0 || ferror(request->out)))
        return MHD_NO;

    struct MHD_Response *response =
        request->reply_file < 0
            ? MHD_create_response_from_buffer(request->reply.size, request->reply.data,
                                              MHD_RESPMEM_PERSISTENT)
            : MHD_create_response_from_fd64(request->reply.size, request->reply_file);
    /* The response closes the file. */
    if (response)
        request->reply_file = -1;
    bool whole =
        response && MHD_add_response_header(response, "Content-Type", request->content_type);
    for (size_t i = 0; whole && i < LENGTH(headers_of_every_reply); i++)
        whole = MHD_add_response_header(response, headers_of_every_reply[i][0],
                                        headers_of_every_reply[i][1]);
    if (whole && request->header_name)
        whole = MHD_add_response_header(response, request->header_name, request->header_value);

    enum MHD_Result result =
        whole ? MHD_queue_response(request->connection, request->status, response) : MHD_NO;
    if (response)
        MHD_destroy_response(response);
    return result;
}

void request_redirect(struct request *request, unsigned status, const char *folder,
                      const char *name)
{
    char path[sizeof request->header_value];

    snprintf(path, sizeof path, "%s%s", folder, name);
    request_set_header(request, "Location", path);
    request_reply(request, status, TYPE_TEXT);
}
