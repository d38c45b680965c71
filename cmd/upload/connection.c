#include "cmd/upload/connection.h"

#include "cmd/common/progress.h"
#include "cmd/upload/gzip.h"
#include "cmd/upload/protocol.h"
#include "cmd/upload/response.h"
#include "cmd/upload/sentry_envelope.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "report/groups/old_reports.h"
#include "report/json_read.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    /* Compressing a smaller body saves no round trip, and not every server can read gzip. */
    GZIP_FROM = 32 << 10,
    /* A server is silent while it stores a report, and for longer with a large one. */
    STORED_PER_SECOND = 2 << 20,
    MAX_UNSENT = 64 << 10,
    /* While a smaller body is sent, the bar that counts reports or files stays. */
    WORTH_OWN_BAR = 1 << 20,
};

static size_t keep_response(char *data, size_t size, size_t count, void *context)
{
    struct connection *connection = context;
    size_t room = sizeof connection->response - 1 - strlen(connection->response);

    strncat(connection->response, data, MIN(size * count, room));
    return size * count;
}

static bool is_header(const char *line, size_t length, const char *start)
{
    return length >= strlen(start) && strncasecmp(line, start, strlen(start)) == 0;
}

static size_t keep_header(char *line, size_t size, size_t count, void *context)
{
    static const char limits[] = "X-Sentry-Rate-Limits:";
    struct connection *connection = context;
    size_t length = size * count, name_length = strlen(limits) - 1;

    /* A proxy's answer, or a "100 Continue", comes before the one that counts. */
    if (is_header(line, length, "HTTP/")) {
        *connection->rate_limits = '\0';
        connection->has_retry_after = false;
    }
    connection->has_retry_after |= is_header(line, length, "Retry-After:");
    if (is_header(line, length, limits)) {
        snprintf(connection->rate_limits, sizeof connection->rate_limits, "%.*s",
                 (int)(length - name_length), line + name_length);
        connection->rate_limits[strcspn(connection->rate_limits, "\r\n")] = '\0';
    }
    return length;
}

/* libcurl's own low-speed limit would let a server send its response slowly for ever. */
static int check_stall(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    struct connection *connection = context;
    double now = clock_seconds();

    (void)to_receive, (void)received;
    if (to_send > WORTH_OWN_BAR && sent < to_send)
        progress_show("Sending a file", PROGRESS_BYTES, (uint64_t)sent, (uint64_t)to_send);
    else
        progress_refresh();
    if (sent != connection->stall.sent) {
        connection->stall.sent = sent;
        connection->stall.since = now;
    }
    return now - connection->stall.since > (double)connection->stall.allowed;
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

static bool add_secrets_to_mask(struct connection *connection, const char *url)
{
    static const char *const proxies[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                          "ALL_PROXY"};
    bool listed = credential_mask_add(&connection->credential_mask, connection->token.text) &&
                  credential_mask_add_url(&connection->credential_mask, url);

    for (size_t i = 0; i < LENGTH(proxies); i++)
        listed &= credential_mask_add_url(&connection->credential_mask, getenv(proxies[i]));
    return listed;
}

bool connection_init(struct connection *connection, const char *url,
                     const struct credentials *credentials, long timeout,
                     struct inquest_error *error)
{
    const char *authority = credentials->ca_file ? credentials->ca_file : getenv("SSL_CERT_FILE");
    CURL *curl = curl_easy_init();

    *connection = (struct connection){.curl = curl, .timeout = timeout};
    if (!curl)
        return error_no_memory(error);
    if (!destination_init(&connection->destination, url, error))
        return false;
    /* Redirects stay off: neither a report nor a token goes anywhere but where it was meant to. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "inquest/" INQUEST_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Else a look-up that has timed out is still waited for. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, limit_unsent);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stall);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, connection);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, connection->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_response);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, connection);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, connection);
    if (authority && *authority) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, authority);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, credentials->client_cert);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, credentials->client_key);
    return token_read(&connection->token, credentials->token_file, TOKEN_VARIABLE, error) &&
           (add_secrets_to_mask(connection, url) || error_no_memory(error)) &&
           check_file("CA file", credentials->ca_file, error) &&
           check_file("certificate", credentials->client_cert, error) &&
           check_file("key", credentials->client_key, error);
}

void connection_deinit(struct connection *connection)
{
    curl_easy_cleanup(connection->curl);
    destination_deinit(&connection->destination);
    credential_mask_deinit(&connection->credential_mask);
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

static bool add_token_header(const struct connection *connection, struct curl_slist **headers)
{
    return !*connection->token.text ||
           add_header(headers, "Authorization: Bearer %s", connection->token.text);
}

static bool add_protocol_headers(const struct connection *connection, struct curl_slist **headers,
                                 time_t spooled)
{
    if (connection->destination.sentry_key)
        return add_header(headers, "Content-Type: application/x-sentry-envelope") &&
               add_header(headers,
                          "X-Sentry-Auth: Sentry sentry_version=7, sentry_key=%s, "
                          "sentry_client=inquest/" INQUEST_VERSION,
                          connection->destination.sentry_key);
    return add_header(headers, "Content-Type: application/json") &&
           add_header(headers, AGE_HEADER ": %lld", (long long)MAX(time(NULL) - spooled, 0)) &&
           add_token_header(connection, headers);
}

static struct attempt perform(struct connection *connection, CURLU *url, struct curl_slist *headers,
                              uint64_t size)
{
    curl_easy_setopt(connection->curl, CURLOPT_CURLU, url);
    curl_easy_setopt(connection->curl, CURLOPT_HTTPHEADER, headers);
    *connection->response = *connection->failure = '\0';
    connection->stall.allowed = connection->timeout + (long)(size / STORED_PER_SECOND);
    connection->stall.sent = -1;

    CURLcode result = curl_easy_perform(connection->curl);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        snprintf(connection->failure, sizeof connection->failure, "no answer for %ld s",
                 connection->stall.allowed);
    return response_classify(connection, result);
}

static struct attempt post(struct connection *connection, const struct buffer *body, bool gzip,
                           time_t spooled)
{
    AUTO_BUFFER struct buffer packed = {0};
    CLEANUP(cleanup_headers) struct curl_slist *headers = NULL;
    const struct buffer *sent = gzip ? &packed : body;
    struct attempt unsent = {OUTCOME_TRY_AGAIN};

    if (!add_protocol_headers(connection, &headers, spooled) ||
        (gzip && !(gzip_pack(body, &packed) && add_header(&headers, "Content-Encoding: gzip")))) {
        error_no_memory(&unsent.error);
        return unsent;
    }
    curl_easy_setopt(connection->curl, CURLOPT_UPLOAD, 0L);
    curl_easy_setopt(connection->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)sent->size);
    curl_easy_setopt(connection->curl, CURLOPT_POSTFIELDS, sent->data);
    return perform(connection, connection->destination.endpoint, headers, body->size);
}

static struct attempt post_gzipped_or_plain(struct connection *connection,
                                            const struct buffer *body, time_t spooled)
{
    bool gzip = body->size >= GZIP_FROM && !connection->gzip_refused;
    struct attempt attempt = post(connection, body, gzip, spooled);

    if (!gzip || attempt.outcome != OUTCOME_REFUSED || response_status(connection) != 415)
        return attempt;
    connection->gzip_refused = true;
    return post(connection, body, false, spooled);
}

struct attempt connection_post(struct connection *connection, const struct buffer *report,
                               const char *id, time_t spooled)
{
    struct attempt failed = {0};

    connection->report_id = id;
    if (!connection->destination.sentry_key)
        return post_gzipped_or_plain(connection, report, spooled);

    AUTO_BUFFER struct buffer envelope = {0};
    AUTO_JSON json_object *parsed = json_parse(report->data, report->size, &failed.error);
    /* Sentry groups by the hash as it comes, and the spool may hold an older inquest's. */
    report_update_signature(parsed);
    if (parsed && sentry_envelope(parsed, spooled, &envelope, &failed.error))
        return post_gzipped_or_plain(connection, &envelope, spooled);
    failed.outcome =
        failed.error.kind == INQUEST_ERROR_SYSTEM ? OUTCOME_TRY_AGAIN : OUTCOME_REFUSED;
    return failed;
}

struct attempt connection_exchange(struct connection *connection, const char *path, const char *id,
                                   int fd)
{
    CLEANUP(cleanup_url) CURLU *url = destination_api_url(&connection->destination, path);
    CLEANUP(cleanup_headers) struct curl_slist *headers = NULL;
    AUTO_FILE FILE *file = fd < 0 ? NULL : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
    struct attempt unsent = {OUTCOME_TRY_AGAIN};
    struct stat status = {0};

    if (!url || !add_token_header(connection, &headers) ||
        (fd >= 0 && (!file || fstat(fd, &status) != 0 || fseeko(file, 0, SEEK_SET) != 0 ||
                     !add_header(&headers, "Content-Type: application/octet-stream") ||
                     !add_header(&headers, "Expect: 100-continue")))) {
        error_set(&unsent.error, INQUEST_ERROR_SYSTEM, "cannot make the request: %m");
        return unsent;
    }
    connection->report_id = id;
    curl_easy_setopt(connection->curl, CURLOPT_POSTFIELDS, NULL);
    curl_easy_setopt(connection->curl, CURLOPT_UPLOAD, (long)(file != NULL));
    curl_easy_setopt(connection->curl, CURLOPT_READDATA, file);
    curl_easy_setopt(connection->curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)status.st_size);
    return perform(connection, url, headers, (uint64_t)status.st_size);
}
