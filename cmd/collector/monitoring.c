#include "cmd/collector/monitoring.h"

#include <inttypes.h>

void monitoring_health(struct request *request)
{
    if (database_writer_is_failing(&request->collector->writer))
        fputs("cannot store reports\n",
              request_reply(request, MHD_HTTP_SERVICE_UNAVAILABLE, TYPE_TEXT));
    else
        fputs("ok\n", request_reply(request, MHD_HTTP_OK, TYPE_TEXT));
}

static void write_metric(FILE *out, const char *name, const char *type, const char *help,
                         int64_t value)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n%s %" PRId64 "\n", name, help, name, type, name,
            value);
}

static void write_outcome(FILE *out, const char *outcome, unsigned long count)
{
    fprintf(out, "inquest_submissions_total{outcome=\"%s\"} %lu\n", outcome, count);
}

void monitoring_metrics(struct request *request)
{
    struct counters *counters = &request->collector->counters;
    struct inquest_error error;
    AUTO_JSON json_object *totals = database_reader_totals(&request->collector->reader, &error);

    if (!totals) {
        request_fail(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot read the database");
        return;
    }

    FILE *out = request_reply(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
    write_metric(out, "inquest_crashes_total", "counter", "Crashes counted, ever.",
                 json_get_number(totals, "crashes"));
    write_metric(out, "inquest_groups", "gauge", "Distinct signatures.",
                 json_get_number(totals, "groups"));
    write_metric(out, "inquest_stored_reports", "gauge", "Reports that are kept in full.",
                 json_get_number(totals, "stored"));
    write_metric(out, "inquest_regrouping_crashes", "gauge", "Crashes that wait to be regrouped.",
                 json_get_number(totals, "regrouping"));
    write_metric(out, "inquest_database_bytes", "gauge", "Size of the database.",
                 json_get_number(totals, "bytes"));
    write_metric(out, "inquest_unauthorized_requests_total", "counter",
                 "Requests without the right token.", (int64_t)counters->unauthorized);
    fputs("# HELP inquest_submissions_total Reports sent in, by what became of them.\n"
          "# TYPE inquest_submissions_total counter\n",
          out);
    write_outcome(out, "stored", counters->outcomes[WRITE_ADDED]);
    write_outcome(out, "duplicate", counters->outcomes[WRITE_DUPLICATE]);
    write_outcome(out, "replaced", counters->outcomes[WRITE_REPLACED]);
    write_outcome(out, "failed", counters->outcomes[WRITE_FAILED]);
    write_outcome(out, "invalid", counters->invalid);
}
