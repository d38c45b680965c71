/* Sends one report or file at a time, over a connection that is kept. Only helper programs link
 * this. */
#pragma once

#include "cmd/upload/credential_mask.h"
#include "cmd/upload/credentials.h"
#include "cmd/upload/destination.h"
#include "cmd/upload/token.h"
#include "lib/base/buffer.h"

#define TOKEN_VARIABLE "INQUEST_TOKEN"

struct connection {
    struct destination destination;
    CURL *curl;
    struct token token;
    struct credential_mask credential_mask;
    long timeout;
    struct {
        long allowed; /* in seconds */
        double since;
        curl_off_t sent;
    } stall;
    bool gzip_refused;
    char failure[CURL_ERROR_SIZE];
    char response[2 * MAX_TOKEN]; /* the start of the last body */
    char rate_limits[1024];       /* X-Sentry-Rate-Limits, from the colon on; empty if absent */
    bool has_retry_after;
    const char *report_id; /* of the one being sent */
};

enum outcome {
    OUTCOME_SENT,
    OUTCOME_REFUSED,   /* the server will never take this report */
    OUTCOME_TRY_AGAIN, /* the failure may be temporary */
    OUTCOME_BLOCKED,   /* no report will get through until someone mends the set-up */
};

struct attempt {
    enum outcome outcome;
    double hold;                /* seconds to wait before the next request, even on success */
    struct inquest_error error; /* unless sent */
};

/* `timeout` is for how many seconds the server may be silent. */
bool connection_init(struct connection *connection, const char *url,
                     const struct credentials *credentials, long timeout,
                     struct inquest_error *error);
void connection_deinit(struct connection *connection);

struct attempt connection_post(struct connection *connection, const struct buffer *report,
                               const char *id, time_t spooled);

/* GETs a path of the collector's API, or with an `fd` PUTs that file there. The answer must name
 * `id`, and is left in `response`. The collector may answer before it has been sent the file. */
struct attempt connection_exchange(struct connection *connection, const char *path, const char *id,
                                   int fd);
