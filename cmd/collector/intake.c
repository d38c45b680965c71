#include "cmd/collector/intake.h"

#include "cmd/upload/gzip.h"
#include "cmd/upload/protocol.h"

#include <string.h>
#include <sys/param.h>

static bool is_gzipped(const struct exchange *exchange)
{
    const char *encoding = exchange_header(exchange, "Content-Encoding");

    return encoding && (strcasecmp(encoding, "gzip") == 0 || strcasecmp(encoding, "x-gzip") == 0);
}

bool intake_admit(struct exchange *exchange)
{
    const char *type = exchange_header(exchange, "Content-Type");
    const char *encoding = exchange_header(exchange, "Content-Encoding");
    const char *length = exchange_header(exchange, "Content-Length");

    /* No form can send this type, and no script can without a preflight, which is never granted. */
    if (!type || strncasecmp(type, TYPE_JSON, strlen(TYPE_JSON)) != 0 ||
        !strchr("; ", type[strlen(TYPE_JSON)]))
        exchange_fail(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "Content-Type must be " TYPE_JSON);
    else if (encoding && !is_gzipped(exchange) && strcasecmp(encoding, "identity") != 0)
        exchange_fail(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "Content-Encoding must be gzip, or absent");
    else if (exchange_check_size(exchange, length ? strtoull(length, NULL, 10) : 0))
        return true;
    exchange->collector->counters.invalid++;
    return false;
}

static bool refuse(struct exchange *exchange, const struct inquest_error *error)
{
    unsigned status = error->kind == INQUEST_ERROR_SYSTEM  ? MHD_HTTP_SERVICE_UNAVAILABLE
                      : error->kind == INQUEST_ERROR_LIMIT ? HTTP_TOO_LARGE
                                                           : MHD_HTTP_BAD_REQUEST;

    return exchange_fail(exchange, status, "%s", error->message);
}

static int64_t time_spooled(const struct exchange *exchange)
{
    const char *header = exchange_header(exchange, AGE_HEADER);
    int64_t now = time(NULL), age = header ? strtoll(header, NULL, 10) : 0;

    return now - MIN(MAX(age, 0), now);
}

static bool read_submission(struct exchange *exchange, struct submission *submission)
{
    AUTO_BUFFER struct buffer unpacked = {0};
    struct inquest_error error;

    if (is_gzipped(exchange)) {
        size_t size = gzip_stated_size(&exchange->body);
        if (!exchange_check_size(exchange, size) || !exchange_reserve(exchange, size))
            return false;
        if (!gzip_unpack(&exchange->body, &unpacked, &error))
            return refuse(exchange, &error);
    }
    return submission_init(submission, unpacked.data ? unpacked : exchange->body,
                           time_spooled(exchange), &error) ||
           refuse(exchange, &error);
}

void intake_receive(struct exchange *exchange)
{
    static const char *const outcomes[] = {
        [WRITE_ADDED] = "stored", [WRITE_DUPLICATE] = "duplicate", [WRITE_REPLACED] = "replaced"};
    CLEANUP(submission_deinit) struct submission submission = {0};
    struct collector *collector = exchange->collector;
    struct inquest_error error;

    if (!read_submission(exchange, &submission)) {
        collector->counters.invalid += exchange->status != MHD_HTTP_SERVICE_UNAVAILABLE;
        return;
    }

    enum write_result result = database_writer_add(&collector->writer, &submission, &error);
    collector->counters.outcomes[result]++;
    if (result == WRITE_FAILED)
        exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot store the report: %s",
                      error.message);
    else
        fprintf(exchange_reply(exchange, result == WRITE_ADDED ? MHD_HTTP_CREATED : MHD_HTTP_OK,
                               TYPE_JSON),
                "{\"id\":\"%s\",\"status\":\"%s\"}\n", submission.id, outcomes[result]);
}
