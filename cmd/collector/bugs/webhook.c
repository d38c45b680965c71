#include "cmd/collector/bugs/webhook.h"

#include "cmd/collector/bugs/announcement.h"
#include "cmd/collector/pause.h"
#include "cmd/common/messages.h"
#include "lib/base/error.h"

#include <sys/param.h>

enum { TIMEOUT_SECONDS = 30, LONGEST_PAUSE = 60, LONGEST_HOLD = 3600, MOST_REFUSALS = 5 };

static size_t ignore_response(const char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)context;
    return size * count;
}

static int check_for_stop(void *context, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent)
{
    const struct webhook *webhook = context;

    (void)to_receive, (void)received, (void)to_send, (void)sent;
    return webhook->must_stop;
}

/* Returns the HTTP status, or 0. The URL is a secret, so no message has it or the response. */
static long post(struct webhook *webhook, json_object *event, struct inquest_error *error)
{
    long status = 0;

    curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDS, json_serialize(event, NULL));
    CURLcode result = curl_easy_perform(webhook->curl);
    curl_easy_getinfo(webhook->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200)
        error_set(error, INQUEST_ERROR_SYSTEM, "it answered %ld", status);
    else
        error_set(error, INQUEST_ERROR_SYSTEM, "%s", curl_easy_strerror(result));
    return status;
}

static void remove_event(struct database_writer *writer, void *event)
{
    database_run(&writer->database,
                 "DELETE FROM events WHERE number = (SELECT min(number) FROM events) AND id = ?",
                 VALUES(TEXT(json_get_text(event, "id"))));
}

/* Failures in a row. Refusals are those that blame the event, and not the receiver or the URL. */
struct failures {
    unsigned count, refusals;
};

static void deliver(struct webhook *webhook, json_object *event, struct failures *failures)
{
    struct inquest_error error;
    long status = post(webhook, event, &error);
    curl_off_t hold = 0;

    failures->refusals += status == 400 || status == 413 || status == 422;
    if (status / 100 != 2 && failures->refusals < MOST_REFUSALS) {
        if (!failures->count && !webhook->must_stop)
            complain("cannot tell the webhook: %s; its events wait", error.message);
        curl_easy_getinfo(webhook->curl, CURLINFO_RETRY_AFTER, &hold);
        pause_unless(&webhook->must_stop,
                     MAX((double)MIN(hold, LONGEST_HOLD),
                         MIN(0.25 * (1U << MIN(failures->count, 16)), LONGEST_PAUSE)));
        failures->count++;
        return;
    }
    if (status / 100 != 2)
        complain("dropped the event about %s, which the webhook keeps refusing: %s",
                 json_get_text(event, "url"), error.message);
    *failures = (struct failures){0};
    /* While the disk is full, the event is not sent over and over. */
    while (!database_writer_transact(&webhook->collector->writer, remove_event, event, &error) &&
           !webhook->must_stop)
        pause_unless(&webhook->must_stop, 1);
}

static void *deliver_until_stopped(void *context)
{
    struct webhook *webhook = context;
    struct failures failures = {0};
    struct inquest_error error;

    while (!webhook->must_stop) {
        AUTO_JSON json_object *event =
            webhook->collector->writer.is_regrouping
                ? NULL
                : announcement_next(&webhook->collector->reader, webhook->address, &error);
        if (event)
            deliver(webhook, event, &failures);
        else
            pause_unless(&webhook->must_stop, 0.2);
    }
    return NULL;
}

static void switch_events(struct database_writer *writer, void *is_on)
{
    database_run(&writer->database, "UPDATE webhook SET is_on = ?1 WHERE is_on != ?1",
                 VALUES(NUMBER(*(bool *)is_on)));
}

bool webhook_start(struct webhook *webhook, struct collector *collector, const char *url,
                   const char *address, struct inquest_error *error)
{
    const char *authority = getenv("SSL_CERT_FILE");

    *webhook = (struct webhook){collector, address};
    if (!database_writer_transact(&collector->writer, switch_events, &(bool){url != NULL}, error))
        return false;
    if (!url)
        return true;

    CURL *curl = webhook->curl = curl_easy_init();
    webhook->headers = curl_slist_append(NULL, "Content-Type: application/json");
    if (!curl || !webhook->headers || !curl_slist_append(webhook->headers, "Expect:"))
        return error_no_memory(error);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, webhook->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "inquest/" INQUEST_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, ignore_response);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_for_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, webhook);
    if (authority && *authority)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
    webhook->is_running =
        pthread_create(&webhook->thread, NULL, deliver_until_stopped, webhook) == 0;
    return webhook->is_running || error_no_memory(error);
}

void webhook_stop(struct webhook *webhook)
{
    webhook->must_stop = true;
    if (webhook->is_running)
        pthread_join(webhook->thread, NULL);
    curl_easy_cleanup(webhook->curl);
    curl_slist_free_all(webhook->headers);
}
