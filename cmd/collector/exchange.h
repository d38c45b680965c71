/* One request and its reply. */
#pragma once

#include "cmd/collector/collector.h"

#include <microhttpd.h>

#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_JSON "application/json"
#define TYPE_TEXT "text/plain; charset=utf-8"

/* libmicrohttpd has renamed it. */
enum { HTTP_TOO_LARGE = 413 };

struct exchange {
    struct collector *collector;
    struct MHD_Connection *connection;
    const struct route *route;
    char operand[ID_LENGTH + 1]; /* the hash or id in the path */
    bool wants_page;             /* errors are then for a person */

    struct buffer body;
    size_t body_room, reserved;

    unsigned status; /* 0 until there is a reply */
    const char *content_type;
    struct buffer reply;
    FILE *out;
    const char *header_name; /* one beyond those of every reply */
    char header_value[96];
};

struct exchange *exchange_create(struct collector *collector, struct MHD_Connection *connection);
void exchange_destroy(struct exchange *exchange);

/* NULL if the request has none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);

/* These fail the exchange if the request is too large, or the collector too busy. What is reserved
 * stays so until the reply has been sent. */
bool exchange_check_size(struct exchange *exchange, uint64_t size);
bool exchange_reserve(struct exchange *exchange, size_t bytes);
bool exchange_append(struct exchange *exchange, const char *data, size_t size);

/* Returns where to write the reply. */
FILE *exchange_reply(struct exchange *exchange, unsigned status, const char *content_type);
void exchange_reply_json(struct exchange *exchange, unsigned status, json_object *object);
/* Takes over the buffer. */
void exchange_reply_buffer(struct exchange *exchange, unsigned status, const char *content_type,
                           struct buffer *reply);
/* Returns false. */
bool exchange_fail(struct exchange *exchange, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* No part of a request may go into `value`. */
void exchange_set_header(struct exchange *exchange, const char *name, const char *value);

enum MHD_Result exchange_send(struct exchange *exchange);
