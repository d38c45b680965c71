#include "cmd/collector/handlers/monitoring.h"

#include <inttypes.h>

void monitoring_health(struct request *request)
{
    if (database_writer_is_failing(&request->collector->writer))
        fputs("cannot store reports\n",
              request_reply(request, MHD_HTTP_SERVICE_UNAVAILABLE, TYPE_TEXT));
    else
        fputs("ok\n", request_reply(request, MHD_HTTP_OK, TYPE_TEXT));
}

static void write_heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_metric(FILE *out, const char *name, const char *type, const char *help,
                         int64_t value)
{
    write_heading(out, name, type, help);
    fprintf(out, "%s %" PRId64 "\n", name, value);
}

static void write_outcome(FILE *out, const char *outcome, unsigned long count)
{
    fprintf(out, "inquest_submissions_total{outcome=\"%s\"} %lu\n", outcome, count);
}

/* Ends before the brace that closes the labels. */
static void begin_program_sample(FILE *out, const char *metric, json_object *program)
{
    fprintf(out, "%s{program=\"", metric);
    for (const char *at = json_get_text_or(program, "name", ""); *at; at++) {
        if (*at == '"' || *at == '\\')
            fputc('\\', out);
        /* Escaped rather than dropped, so that different names keep different labels. */
        if ((unsigned char)*at < ' ' || *at == 0x7f || *at == '%')
            fprintf(out, "%%%02X", *at);
        else
            fputc(*at, out);
    }
    fputc('"', out);
}

static void write_programs(FILE *out, json_object *programs)
{
    write_heading(out, "inquest_program_crashes_total", "counter", "Crashes counted, by program.");
    JSON_FOR_EACH (program, programs) {
        begin_program_sample(out, "inquest_program_crashes_total", program);
        fprintf(out, "} %" PRId64 "\n", json_get_number(program, "crashes"));
    }
    write_heading(out, "inquest_program_groups", "gauge",
                  "Groups that a program has hit, by state.");
    JSON_FOR_EACH (program, programs)
        for (enum bug_state state = 0; state < BUG_STATES; state++) {
            begin_program_sample(out, "inquest_program_groups", program);
            fprintf(out, ",state=\"%s\"} %" PRId64 "\n", bug_state_names[state],
                    json_get_number(program, bug_state_names[state]));
        }
}

void monitoring_metrics(struct request *request)
{
    struct counters *counters = &request->collector->counters;
    struct inquest_error error;
    AUTO_JSON json_object *totals = database_reader_metrics(&request->collector->reader, &error);

    if (!totals) {
        request_fail(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot read the database");
        return;
    }

    FILE *out = request_reply(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
    write_metric(out, "inquest_crashes_total", "counter", "Crashes counted, ever.",
                 json_get_number(totals, "crashes"));
    write_metric(out, "inquest_groups", "gauge", "Groups; those merged count as one.",
                 json_get_number(totals, "groups"));
    write_metric(out, "inquest_stored_reports", "gauge", "Reports that are kept in full.",
                 json_get_number(totals, "stored"));
    write_metric(out, "inquest_regrouping_crashes", "gauge", "Crashes that wait to be regrouped.",
                 json_get_number(totals, "regrouping"));
    write_metric(out, "inquest_database_bytes", "gauge", "Size of the database.",
                 json_get_number(totals, "bytes"));
    write_metric(out, "inquest_unauthorized_requests_total", "counter",
                 "Requests without the right token.", (int64_t)counters->unauthorized);
    write_metric(out, "inquest_webhook_waiting_events", "gauge",
                 "Events that the webhook has yet to take.", json_get_number(totals, "events"));
    write_programs(out, json_get(totals, "programs"));
    write_heading(out, "inquest_submissions_total", "counter",
                  "Reports sent in, by what became of them.");
    write_outcome(out, "stored", counters->outcomes[WRITE_ADDED]);
    write_outcome(out, "duplicate", counters->outcomes[WRITE_DUPLICATE]);
    write_outcome(out, "replaced", counters->outcomes[WRITE_REPLACED]);
    write_outcome(out, "failed", counters->outcomes[WRITE_FAILED]);
    write_outcome(out, "invalid", counters->invalid);
}
