/* One request and its reply. */
#pragma once

#include "cmd/collector/collector.h"

#include <microhttpd.h>

#define TYPE_BYTES "application/octet-stream"
#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_JSON "application/json"
#define TYPE_TEXT "text/plain; charset=utf-8"

/* libmicrohttpd's name for this status differs between its versions. */
enum { HTTP_TOO_LARGE = 413 };

struct request {
    struct collector *collector;
    struct MHD_Connection *connection;
    const struct route *route;
    char hash_or_id[ID_LENGTH + 1];                  /* from the path */
    char rest_of_path[sizeof(build_id_string) + 32]; /* where a route takes any text */
    bool wants_page;                                 /* errors are then HTML, not JSON */

    struct buffer body;
    size_t body_room, reserved;
    struct incoming_file incoming; /* if begun, the body goes here and not to `body` */

    unsigned status; /* 0 until there is a reply */
    const char *content_type;
    struct buffer reply;
    FILE *out;
    int reply_file;          /* if not -1, it is the reply, and `reply` has only its size */
    const char *header_name; /* of an extra header for this reply */
    char header_value[4096];
};

struct request *request_create(struct collector *collector, struct MHD_Connection *connection);
void request_destroy(struct request *request);

/* NULL if the request has none. */
const char *request_header(const struct request *request, const char *name);
const char *request_parameter(const struct request *request, const char *name);

/* 0 if the request states none. */
uint64_t request_content_length(const struct request *request);
/* Fails the request unless it states its body's size. `what` names the body, as in "a core". */
bool request_require_length(struct request *request, const char *what);

/* The collector's address as this client reached it, with no path. It is safe to put in a shell's
 * command. */
struct own_url {
    char text[288];
} request_own_url(const struct request *request);

/* These fail the request if it is too large, or the collector too busy. What is reserved
 * stays so until the reply has been sent. */
bool request_check_size(struct request *request, uint64_t size);
bool request_reserve(struct request *request, size_t bytes);
bool request_append(struct request *request, const char *data, size_t size);

/* Returns where to write the reply. */
FILE *request_reply(struct request *request, unsigned status, const char *content_type);
void request_reply_json(struct request *request, unsigned status, json_object *object);
/* Takes over the buffer. */
void request_reply_buffer(struct request *request, unsigned status, const char *content_type,
                          struct buffer *reply);
/* Redirects to the path `folder` + `name`, which must need no escaping. */
void request_redirect(struct request *request, unsigned status, const char *folder,
                      const char *name);
/* Takes over the descriptor. */
void request_reply_file(struct request *request, int fd);
/* Fails the request with 400, 413 or 503, by the error's kind. Returns false. */
bool request_refuse(struct request *request, const struct inquest_error *error);
/* Replies with an error, as a page or as JSON. Returns false. */
bool request_fail(struct request *request, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Nothing that the client sent may go into `value`. */
void request_set_header(struct request *request, const char *name, const char *value);

enum MHD_Result request_send(struct request *request);
