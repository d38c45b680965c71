#include "cmd/upload/sentry_envelope.h"

#include "cmd/upload/gzip.h"
#include "cmd/upload/provenance.h"
#include "cmd/upload/sentry_event.h"
#include "lib/base/error.h"
#include "report/report.h"
#include "report/shareable.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_ENVELOPE = 1000 * 1000, MAX_GZIPPED = 200 * 1000 };
/* Sentry itself keeps no more frames than this. */
enum { MOST_FRAMES = 250, FEWEST_FRAMES = 8, MOST_THREADS = 1024, MOST_UNUSED_IMAGES = 2048 };
/* Values down to this size matter more than other threads do. */
enum { KEPT_VALUES_SIZE = 128 << 10 };

static bool wrap(json_object *event, struct buffer *envelope)
{
    size_t size;
    const char *text = json_serialize(event, &size);
    char sent[32];
    struct tm now;

    strftime(sent, sizeof sent, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    int length = asprintf(&envelope->data,
                          "{\"event_id\":\"%s\",\"sent_at\":\"%s\"}\n"
                          "{\"type\":\"event\",\"length\":%zu}\n%s\n",
                          json_get_text(event, "event_id"), sent, size, text);
    *envelope = length < 0 ? (struct buffer){0} : (struct buffer){envelope->data, (size_t)length};
    return length >= 0;
}

static bool fits(const struct buffer *envelope)
{
    AUTO_BUFFER struct buffer packed = {0};

    return envelope->size <= MAX_GZIPPED / 2 ||
           (envelope->size <= MAX_ENVELOPE && gzip_pack(envelope, &packed) &&
            packed.size <= MAX_GZIPPED);
}

/* Lowers the limits, starting with what says least about the crash. False once none can be lowered.
 */
static bool shrink(struct sentry_limits *limits, size_t *values_size)
{
    if (*values_size > KEPT_VALUES_SIZE ||
        (*values_size > 1 && limits->threads == 1 && !limits->unused_images)) {
        *values_size /= 2;
        return true;
    }
    if (limits->unused_images > MOST_UNUSED_IMAGES / 8 || limits->threads == 1)
        limits->unused_images /= 2;
    limits->goroutines /= 2;
    if (limits->threads > 1)
        limits->threads /= 2;
    else if (!limits->unused_images && !limits->goroutines)
        limits->frames /= 2;
    return limits->frames >= FEWEST_FRAMES;
}

bool sentry_envelope(json_object *report, time_t spooled, struct buffer *envelope,
                     struct inquest_error *error)
{
    struct sentry_limits limits = {
        MAX(1, MIN(json_count(json_get(report, "threads")), MOST_THREADS)), MOST_FRAMES,
        MIN(json_count(json_get(report, "modules")), MOST_UNUSED_IMAGES), MOST_THREADS};
    size_t values_size = report_has_values(report) ? MAX_SHARED_VALUES_SIZE : 0;

    do {
        /* This only trims values: the report was filtered for sharing when it was spooled. */
        AUTO_JSON json_object *trimmed =
            values_size ? report_shareable(report, (struct share_options){true, true, values_size})
                        : json_object_get(report);
        AUTO_JSON json_object *event =
            trimmed ? sentry_event(trimmed, provenance_time(report, spooled), &limits) : NULL;
        if (!event || !wrap(event, envelope))
            return error_no_memory(error);
        if (fits(envelope))
            return true;
        buffer_deinit(envelope);
    } while (shrink(&limits, &values_size));
    return error_set(error, INQUEST_ERROR_LIMIT, "it cannot be trimmed to Sentry's size limits");
}

static bool applies_to_errors(char *categories)
{
    if (!categories || !*categories)
        return true;
    for (const char *category; (category = strsep(&categories, ";"));)
        if (strcmp(category, "error") == 0)
            return true;
    return false;
}

/* SECONDS:CATEGORY;CATEGORY:SCOPE, and more of them after commas. */
double sentry_rate_limit(const char *header)
{
    AUTO_FREE char *copy = strdup(header);
    double longest = 0;

    for (char *rest = copy, *limit; (limit = strsep(&rest, ","));) {
        double seconds = strtod(strsep(&limit, ":"), NULL);
        if (applies_to_errors(strsep(&limit, ":")) && seconds > longest)
            longest = seconds;
    }
    return longest;
}
