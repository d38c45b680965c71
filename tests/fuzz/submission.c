/* Input: the body of a POST to the collector. What is taken must be valid JSON as a whole, although
 * it was parsed in parts, and must then make a page and a Sentry event. */
#include "cmd/collector/submission.h"

#include "cmd/collector/database/stored_body.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/upload/gzip.h"
#include "cmd/upload/sentry_envelope.h"
#include "report/richness.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_UNPACKED = 1 << 20, THREAD_ROOM = 8 << 10, NOW = 1800000000 };

static size_t count_threads(json_object *report)
{
    return json_count(json_get(report, "threads"));
}

static void check_stored(const struct submission *submission)
{
    AUTO_BUFFER struct buffer json = {0}, page = {0}, envelope = {0};
    CLEANUP(partial_report_deinit) struct partial_report report = {THREAD_ROOM};
    AUTO_FILE FILE *out = open_memstream(&page.data, &page.size);
    struct inquest_error error;
    bool parsed = stored_body_decompress(&submission->body, &json, &error) &&
                  partial_report_parse(&report, &json, &error);

    assert(parsed);
    layout_write_report(out, &report);

    AUTO_JSON json_object *whole = json_parse(json.data, json.size, &error);
    assert(whole);
    /* With a key repeated, the threads of both arrays are counted. */
    assert(report_richness(whole) <= submission->richness);
    assert(count_threads(whole) <= count_threads(report.root) + report.threads_left_out);
    sentry_envelope(whole, NOW, &envelope, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(submission_deinit) struct submission submission = {0};
    AUTO_BUFFER struct buffer unpacked = {0};
    struct buffer body = {(char *)data, size};
    struct inquest_error error = {0};

    if (gzip_stated_size(&body) <= MAX_UNPACKED && gzip_unpack(&body, &unpacked, &error))
        body = unpacked;
    error.kind = 0;
    if (submission_init(&submission, body, NOW, &(struct rules){0}, &error))
        check_stored(&submission);
    else
        assert(error.kind && *error.message);
    return 0;
}
