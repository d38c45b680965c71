#include "report/upload/sender.h"

#include "lib/base/error.h"
#include "report/stored.h"
#include "report/upload/gzip.h"
#include "report/upload/provenance.h"
#include "report/upload/seconds.h"
#include "report/upload/sentry.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* A smaller body takes a round trip or two either way, and any server can read it plain. */
    GZIP_FROM = 32 << 10,
    /* A server is silent while it stores a report, and for longer with a large one. */
    STORED_PER_SECOND = 2 << 20,

    MAX_QUOTED = 200,
};

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
    struct sender *sender = context;
    size_t room = sizeof sender->reply - 1 - strlen(sender->reply);

    strncat(sender->reply, data, MIN(size * count, room));
    return size * count;
}

/* libcurl's low-speed limit averages over seconds, and lets a server dribble its answer for ever.
 */
static int check_stall(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    struct sender *sender = context;
    double now = seconds_on(CLOCK_MONOTONIC);

    (void)to_receive, (void)received, (void)to_send;
    if (sent != sender->stall.sent) {
        sender->stall.sent = sent;
        sender->stall.since = now;
    }
    return now - sender->stall.since > (double)sender->stall.allowed;
}

/* libcurl would find out only once connected, and then not say which file or why. */
static bool use_file(struct sender *sender, CURLoption option, const char *what, const char *path,
                     struct inquest_error *error)
{
    if (!path || !*path)
        return true;
    if (access(path, R_OK) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read the %s %s: %m", what, path);
    return curl_easy_setopt(sender->curl, option, path) == CURLE_OK || error_no_memory(error);
}

bool sender_init(struct sender *sender, const char *url, const struct credentials *credentials,
                 long timeout, struct inquest_error *error)
{
    CURL *curl = curl_easy_init();

    *sender = (struct sender){.curl = curl, .timeout = timeout};
    if (!curl)
        return error_no_memory(error);
    if (!destination_init(&sender->destination, url, error))
        return false;
    /* Redirects stay off: neither a report nor a token goes anywhere but where it was meant to. */
    curl_easy_setopt(curl, CURLOPT_CURLU, sender->destination.endpoint);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "inquest/" INQUEST_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stall);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, sender);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, sender->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, sender);
    if (!credentials->ca_file && getenv("SSL_CERT_FILE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    return token_read(&sender->token, credentials->token_file, TOKEN_VARIABLE, error) &&
           use_file(sender, CURLOPT_CAINFO, "CA file", credentials->ca_file, error) &&
           use_file(sender, CURLOPT_SSLCERT, "certificate", credentials->client_cert, error) &&
           use_file(sender, CURLOPT_SSLKEY, "key", credentials->client_key, error);
}

void sender_deinit(struct sender *sender)
{
    curl_easy_cleanup(sender->curl);
    destination_deinit(&sender->destination);
}

__attribute__((format(printf, 2, 3))) static bool add_header(struct curl_slist **headers,
                                                             const char *format, ...)
{
    char line[MAX_TOKEN + 128];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    struct curl_slist *longer = curl_slist_append(*headers, line);
    if (longer)
        *headers = longer;
    return longer;
}

static bool add_protocol_headers(const struct sender *sender, struct curl_slist **headers,
                                 time_t spooled)
{
    if (sender->destination.sentry_key)
        return add_header(headers, "Content-Type: application/x-sentry-envelope") &&
               add_header(headers,
                          "X-Sentry-Auth: Sentry sentry_version=7, sentry_key=%s, "
                          "sentry_client=inquest/" INQUEST_VERSION,
                          sender->destination.sentry_key);
    return add_header(headers, "Content-Type: application/json") &&
           add_header(headers, AGE_HEADER ": %lld", (long long)MAX(time(NULL) - spooled, 0)) &&
           (!*sender->token.text ||
            add_header(headers, "Authorization: Bearer %s", sender->token.text));
}

static CURLcode post(struct sender *sender, const struct buffer *body, bool gzip, time_t spooled)
{
    AUTO_BUFFER struct buffer packed = {0};
    struct curl_slist *headers = NULL;
    CURLcode result = CURLE_OUT_OF_MEMORY;

    *sender->reply = *sender->failure = '\0';
    if (add_protocol_headers(sender, &headers, spooled) &&
        (!gzip || (gzip_pack(body, &packed) && add_header(&headers, "Content-Encoding: gzip")))) {
        const struct buffer *sent = gzip ? &packed : body;
        curl_easy_setopt(sender->curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(sender->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)sent->size);
        curl_easy_setopt(sender->curl, CURLOPT_POSTFIELDS, sent->data);
        sender->stall.allowed = sender->timeout + (long)(body->size / STORED_PER_SECOND);
        sender->stall.sent = -1;
        result = curl_easy_perform(sender->curl);
    }
    if (result == CURLE_ABORTED_BY_CALLBACK)
        snprintf(sender->failure, sizeof sender->failure, "no answer for %ld s",
                 sender->stall.allowed);
    curl_slist_free_all(headers);
    return result;
}

static long last_status(const struct sender *sender)
{
    long status = 0;

    curl_easy_getinfo(sender->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static enum outcome outcome_of_failure(CURLcode result)
{
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return OUTCOME_BLOCKED;
    default:
        return OUTCOME_TRY_AGAIN;
    }
}

/* Only a status that is about the report itself may take it out of the queue. */
static enum outcome outcome_of_status(long status)
{
    if (status / 100 == 2)
        return OUTCOME_DELIVERED;
    if (status == 400 || status == 409 || status == 413 || status == 415 || status == 422)
        return OUTCOME_REFUSED;
    if (status == 408 || status == 425 || status == 429 || status >= 500)
        return OUTCOME_TRY_AGAIN;
    return OUTCOME_BLOCKED;
}

static const char *reply_header(const struct sender *sender, const char *name)
{
    struct curl_header *header;

    return curl_easy_header(sender->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

static double requested_hold(const struct sender *sender, long status)
{
    bool is_sentry = sender->destination.sentry_key;
    const char *limits;
    curl_off_t retry_after = 0;

    curl_easy_getinfo(sender->curl, CURLINFO_RETRY_AFTER, &retry_after);
    if (is_sentry && (limits = reply_header(sender, "X-Sentry-Rate-Limits")))
        return sentry_rate_limit(limits);
    if (is_sentry && status == 429 && !reply_header(sender, "Retry-After"))
        return SENTRY_DEFAULT_HOLD;
    return status == 429 || status >= 500 ? (double)retry_after : 0;
}

/* Some servers quote the request back. */
static void blot_out(char *text, const char *secret)
{
    while (secret && *secret && (text = strstr(text, secret)))
        text = (char *)memset(text, '*', strlen(secret)) + strlen(secret);
}

static void describe_answer(struct sender *sender, long status, struct inquest_error *error)
{
    char *target = NULL;

    curl_easy_getinfo(sender->curl, CURLINFO_REDIRECT_URL, &target);
    if ((target = url_without_secrets(target)))
        snprintf(sender->reply, sizeof sender->reply, "a redirect to %s, which is not followed",
                 target);
    curl_free(target);

    /* JSON is decoded first: a server may spell a secret's / or = as an escape. */
    AUTO_JSON json_object *json = json_tokener_parse(sender->reply);
    char *words = sender->reply;
    if (json_object_is_type(json, json_type_object))
        snprintf(words, sizeof sender->reply, "%s",
                 json_get_text_or(json, "error",
                                  json_get_text_or(json, "detail", json_serialize(json, NULL))));
    else if (*words == '<')
        *words = '\0';
    blot_out(words, sender->token.text);
    blot_out(words, sender->destination.sentry_key);

    bool lacks_token = status == 401 && !*sender->token.text && !sender->destination.sentry_key;
    error_set(error, INQUEST_ERROR_SYSTEM, "the collector answered %ld%s%.*s%s", status,
              *words ? ": " : "", (int)MIN(strcspn(words, "\r\n"), MAX_QUOTED), words,
              lacks_token ? "; give a token with --token-file or $" TOKEN_VARIABLE : "");
}

static struct attempt exchange(struct sender *sender, const struct buffer *body, time_t spooled)
{
    struct attempt attempt = {0};
    bool gzip = body->size >= GZIP_FROM && !sender->gzip_refused;
    CURLcode result = post(sender, body, gzip, spooled);

    if (result == CURLE_OK && gzip && last_status(sender) == 415) {
        sender->gzip_refused = true;
        result = post(sender, body, false, spooled);
    }
    if (result != CURLE_OK) {
        attempt.outcome = outcome_of_failure(result);
        error_set(&attempt.error, INQUEST_ERROR_SYSTEM, "%s%s",
                  *sender->failure ? sender->failure : curl_easy_strerror(result),
                  result == CURLE_PEER_FAILED_VERIFICATION ? "; --ca-file names a private CA" : "");
        return attempt;
    }
    long status = last_status(sender);
    attempt.outcome = outcome_of_status(status);
    attempt.hold = requested_hold(sender, status);
    if (attempt.outcome != OUTCOME_DELIVERED)
        describe_answer(sender, status, &attempt.error);
    return attempt;
}

struct attempt sender_send(struct sender *sender, const struct buffer *report, time_t spooled)
{
    struct attempt failed = {0};

    if (!sender->destination.sentry_key)
        return exchange(sender, report, spooled);

    AUTO_BUFFER struct buffer envelope = {0};
    AUTO_JSON json_object *parsed = json_parse(report->data, report->size, &failed.error);
    if (parsed && sentry_envelope(parsed, spooled, &envelope, &failed.error))
        return exchange(sender, &envelope, spooled);
    failed.outcome =
        failed.error.kind == INQUEST_ERROR_SYSTEM ? OUTCOME_TRY_AGAIN : OUTCOME_REFUSED;
    return failed;
}
