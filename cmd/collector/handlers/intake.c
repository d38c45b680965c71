#include "cmd/collector/handlers/intake.h"

#include "cmd/upload/gzip.h"
#include "cmd/upload/protocol.h"

#include <string.h>
#include <sys/param.h>

static bool is_gzipped(const struct request *request)
{
    const char *encoding = request_header(request, "Content-Encoding");

    return encoding && (strcasecmp(encoding, "gzip") == 0 || strcasecmp(encoding, "x-gzip") == 0);
}

bool intake_check_headers(struct request *request)
{
    const char *type = request_header(request, "Content-Type");
    const char *encoding = request_header(request, "Content-Encoding");

    /* No form can send this type, and no script can without a preflight, which is never granted. */
    if (!type || strncasecmp(type, TYPE_JSON, strlen(TYPE_JSON)) != 0 ||
        !strchr("; ", type[strlen(TYPE_JSON)]))
        request_fail(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "Content-Type must be " TYPE_JSON);
    else if (encoding && !is_gzipped(request) && strcasecmp(encoding, "identity") != 0)
        request_fail(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                     "Content-Encoding must be gzip, or absent");
    else if (request_check_size(request, request_content_length(request)))
        return true;
    request->collector->counters.invalid++;
    return false;
}

static int64_t time_spooled(const struct request *request)
{
    const char *header = request_header(request, AGE_HEADER);
    int64_t now = time(NULL), age = header ? strtoll(header, NULL, 10) : 0;

    return now - MIN(MAX(age, 0), now);
}

static bool read_submission(struct request *request, struct submission *submission)
{
    AUTO_BUFFER struct buffer unpacked = {0};
    struct inquest_error error;

    if (is_gzipped(request)) {
        size_t size = gzip_stated_size(&request->body);
        if (!request_check_size(request, size) || !request_reserve(request, size))
            return false;
        if (!gzip_unpack(&request->body, &unpacked, &error))
            return request_refuse(request, &error);
    }
    return submission_init(submission, unpacked.data ? unpacked : request->body,
                           time_spooled(request), request->collector->writer.rules, &error) ||
           request_refuse(request, &error);
}

void intake_receive(struct request *request)
{
    static const char *const outcomes[] = {
        [WRITE_ADDED] = "stored", [WRITE_DUPLICATE] = "duplicate", [WRITE_REPLACED] = "replaced"};
    CLEANUP(submission_deinit) struct submission submission = {0};
    struct collector *collector = request->collector;
    struct inquest_error error;

    if (!read_submission(request, &submission)) {
        collector->counters.invalid += request->status != MHD_HTTP_SERVICE_UNAVAILABLE;
        return;
    }

    enum write_result result = database_writer_add(&collector->writer, &submission, &error);
    collector->counters.outcomes[result]++;
    if (result == WRITE_FAILED)
        request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot store the report: %s",
                     error.message);
    else
        fprintf(request_reply(request, result == WRITE_ADDED ? MHD_HTTP_CREATED : MHD_HTTP_OK,
                              TYPE_JSON),
                "{\"id\":\"%s\",\"status\":\"%s\"}\n", submission.id, outcomes[result]);
}
