#include "report/upload/sender.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "report/stored.h"
#include "report/upload/answer.h"
#include "report/upload/gzip.h"
#include "report/upload/provenance.h"
#include "report/upload/sentry.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* A smaller body takes a round trip or two either way, and any server can read it plain. */
    GZIP_FROM = 32 << 10,
    /* A server is silent while it stores a report, and for longer with a large one. */
    STORED_PER_SECOND = 2 << 20,
    MAX_UNSENT = 64 << 10,
};

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
    struct sender *sender = context;
    size_t room = sizeof sender->reply - 1 - strlen(sender->reply);

    strncat(sender->reply, data, MIN(size * count, room));
    return size * count;
}

static bool is_header(const char *line, size_t length, const char *start)
{
    return length >= strlen(start) && strncasecmp(line, start, strlen(start)) == 0;
}

static size_t keep_header(char *line, size_t size, size_t count, void *context)
{
    static const char limits[] = "X-Sentry-Rate-Limits:";
    struct sender *sender = context;
    size_t length = size * count, name_length = strlen(limits) - 1;

    /* A proxy's answer, or a "100 Continue", comes before the one that counts. */
    if (is_header(line, length, "HTTP/")) {
        *sender->rate_limits = '\0';
        sender->has_retry_after = false;
    }
    sender->has_retry_after |= is_header(line, length, "Retry-After:");
    if (is_header(line, length, limits)) {
        snprintf(sender->rate_limits, sizeof sender->rate_limits, "%.*s",
                 (int)(length - name_length), line + name_length);
        sender->rate_limits[strcspn(sender->rate_limits, "\r\n")] = '\0';
    }
    return length;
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

/* libcurl counts as sent what the kernel has only queued. On a slow link, the wait for megabytes of
 * that to leave would look like silence. */
static int limit_unsent(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context, (void)purpose;
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MAX_UNSENT}, sizeof(int));
    return CURL_SOCKOPT_OK;
}

/* libcurl would find out only once connected, and then not say which file or why. */
static bool check_file(const char *what, const char *path, struct inquest_error *error)
{
    return !path || access(path, R_OK) == 0 ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot read the %s %s: %m", what, path);
}

static bool list_secrets(struct sender *sender, const char *url)
{
    static const char *const proxies[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                          "ALL_PROXY"};
    bool listed =
        blotter_add(&sender->blotter, sender->token.text) && blotter_add_url(&sender->blotter, url);

    for (size_t i = 0; i < LENGTH(proxies); i++)
        listed &= blotter_add_url(&sender->blotter, getenv(proxies[i]));
    return listed;
}

bool sender_init(struct sender *sender, const char *url, const struct credentials *credentials,
                 long timeout, struct inquest_error *error)
{
    const char *authority = credentials->ca_file ? credentials->ca_file : getenv("SSL_CERT_FILE");
    CURL *curl = curl_easy_init();

    *sender = (struct sender){.curl = curl, .timeout = timeout};
    if (!curl)
        return error_no_memory(error);
    if (!destination_init(&sender->destination, url, error))
        return false;
    /* Redirects stay off: neither a report nor a token goes anywhere but where it was meant to. */
    curl_easy_setopt(curl, CURLOPT_CURLU, sender->destination.endpoint);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "inquest/" INQUEST_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Else a look-up that has timed out is still waited for. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, limit_unsent);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stall);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, sender);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, sender->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, sender);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, sender);
    if (authority && *authority) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, authority);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, credentials->client_cert);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, credentials->client_key);
    return token_read(&sender->token, credentials->token_file, TOKEN_VARIABLE, error) &&
           (list_secrets(sender, url) || error_no_memory(error)) &&
           check_file("CA file", credentials->ca_file, error) &&
           check_file("certificate", credentials->client_cert, error) &&
           check_file("key", credentials->client_key, error);
}

void sender_deinit(struct sender *sender)
{
    curl_easy_cleanup(sender->curl);
    destination_deinit(&sender->destination);
    blotter_deinit(&sender->blotter);
}

static void cleanup_headers(struct curl_slist **headers)
{
    curl_slist_free_all(*headers);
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

static struct attempt post(struct sender *sender, const struct buffer *body, bool gzip,
                           time_t spooled)
{
    AUTO_BUFFER struct buffer packed = {0};
    CLEANUP(cleanup_headers) struct curl_slist *headers = NULL;
    const struct buffer *sent = gzip ? &packed : body;
    struct attempt unsent = {OUTCOME_TRY_AGAIN};

    if (!add_protocol_headers(sender, &headers, spooled) ||
        (gzip && !(gzip_pack(body, &packed) && add_header(&headers, "Content-Encoding: gzip")))) {
        error_no_memory(&unsent.error);
        return unsent;
    }
    curl_easy_setopt(sender->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(sender->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)sent->size);
    curl_easy_setopt(sender->curl, CURLOPT_POSTFIELDS, sent->data);
    *sender->reply = *sender->failure = '\0';
    sender->stall.allowed = sender->timeout + (long)(body->size / STORED_PER_SECOND);
    sender->stall.sent = -1;

    CURLcode result = curl_easy_perform(sender->curl);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        snprintf(sender->failure, sizeof sender->failure, "no answer for %ld s",
                 sender->stall.allowed);
    return answer_judge(sender, result);
}

static struct attempt exchange(struct sender *sender, const struct buffer *body, time_t spooled)
{
    bool gzip = body->size >= GZIP_FROM && !sender->gzip_refused;
    struct attempt attempt = post(sender, body, gzip, spooled);

    if (!gzip || attempt.outcome != OUTCOME_REFUSED || answer_status(sender) != 415)
        return attempt;
    sender->gzip_refused = true;
    return post(sender, body, false, spooled);
}

struct attempt sender_send(struct sender *sender, const struct buffer *report, const char *id,
                           time_t spooled)
{
    struct attempt failed = {0};

    sender->report_id = id;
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
