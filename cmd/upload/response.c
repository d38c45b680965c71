#include "cmd/upload/response.h"

#include "cmd/upload/sentry_envelope.h"
#include "lib/base/array.h"
#include "lib/base/error.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_QUOTED = 200 };

static const char spaces[] = " \t\r\n";

long response_status(const struct connection *connection)
{
    long status = 0;

    curl_easy_getinfo(connection->curl, CURLINFO_RESPONSE_CODE, &status);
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

static const char *advice_for(CURLcode result)
{
    return result == CURLE_PEER_FAILED_VERIFICATION
               ? "; --ca-file, or the hook's ca_file, names a private CA"
           : result == CURLE_SSL_CONNECT_ERROR ? "; a collector with no certificate needs http://"
                                               : "";
}

/* Only a status that is about the report itself may take it out of the spool. */
static enum outcome outcome_of_status(long status)
{
    if (status / 100 == 2)
        return OUTCOME_SENT;
    if (status == 400 || status == 409 || status == 413 || status == 415 || status == 422)
        return OUTCOME_REFUSED;
    if (status == 408 || status == 425 || status == 429 || status >= 500)
        return OUTCOME_TRY_AGAIN;
    return OUTCOME_BLOCKED;
}

static double requested_hold(const struct connection *connection, long status)
{
    bool is_sentry = connection->destination.sentry_key;
    curl_off_t retry_after = 0;

    curl_easy_getinfo(connection->curl, CURLINFO_RETRY_AFTER, &retry_after);
    if (is_sentry && *connection->rate_limits)
        return sentry_rate_limit(connection->rate_limits + 1);
    if (is_sentry && status == 429 && !connection->has_retry_after)
        return SENTRY_DEFAULT_HOLD;
    return status == 429 || status >= 500 ? (double)retry_after : 0;
}

static void describe_response(struct connection *connection, long status,
                              const char *unacknowledged, struct inquest_error *error)
{
    char *target = NULL;

    curl_easy_getinfo(connection->curl, CURLINFO_REDIRECT_URL, &target);
    if ((target = url_without_secrets(target)))
        snprintf(connection->response, sizeof connection->response,
                 "a redirect to %s, which is not followed", target);
    curl_free(target);

    AUTO_JSON json_object *json = json_tokener_parse(connection->response);
    char *detail = connection->response;
    if (json_object_is_type(json, json_type_object))
        snprintf(detail, sizeof connection->response, "%s",
                 json_get_text_or(json, "error",
                                  json_get_text_or(json, "detail", json_serialize(json, NULL))));
    else if (*detail == '<')
        *detail = '\0';
    credential_mask_apply(&connection->credential_mask, detail);

    bool lacks_token =
        status == 401 && !*connection->token.text && !connection->destination.sentry_key;
    char answer[96];
    if (unacknowledged)
        snprintf(answer, sizeof answer, "%ld with %s, which is no acknowledgement", status,
                 unacknowledged);
    else
        snprintf(answer, sizeof answer, "%ld", status);
    error_set(error, INQUEST_ERROR_SYSTEM, "the collector answered %s%s%.*s%s", answer,
              *detail ? ": " : "", (int)MIN(strcspn(detail, "\r\n"), MAX_QUOTED), detail,
              lacks_token ? "; give a token with --token-file or $" TOKEN_VARIABLE : "");
}

/* The body counts for more than the type: many servers call a plain "OK" text/html. */
static bool is_web_page(const char *content_type, const char *body)
{
    static const char *const tags[] = {"<!doctype html", "<html",   "<head>", "<body",
                                       "<form",          "<script", "<meta "};

    if (*body == '{' || *body == '[')
        return false;
    for (size_t i = 0; i < LENGTH(tags); i++)
        if (strcasestr(body, tags[i]))
            return true;
    return *body == '<' && content_type && strcasestr(content_type, "html");
}

static bool is_set(json_object *value)
{
    return json_object_get_boolean(value) || json_count(value) ||
           (json_object_is_type(value, json_type_object) && json_object_object_length(value));
}

static bool is_false(json_object *value)
{
    return json_object_is_type(value, json_type_boolean) && !json_object_get_boolean(value);
}

static bool states_failure(json_object *json)
{
    return is_set(json_get(json, "error")) || is_set(json_get(json, "errors")) ||
           is_false(json_get(json, "ok")) || is_false(json_get(json, "success")) ||
           strcasecmp(json_get_text_or(json, "status", ""), "error") == 0;
}

/* Is the body a plain success, as a stand-in for the collector or a relay to Sentry may send? */
static bool is_bare_ok(const char *body, json_object *json)
{
    if (json_object_is_type(json, json_type_object))
        return !json_object_object_length(json) || json_get_flag(json, "ok") ||
               json_get_flag(json, "success") ||
               strcasecmp(json_get_text_or(json, "status", ""), "ok") == 0;
    body += strncasecmp(body, "ok", 2) == 0 ? 2 : 0;
    return !body[strspn(body, spaces)];
}

/* A proxy's sign-in page, or another site at the wrong address, answers 2xx too. Returns NULL if
 * the body acknowledges the report; else what the body is instead. The collector and Sentry name
 * the report's id. The user's own endpoint may answer anything, except that it failed. */
static const char *why_unacknowledged(const struct connection *connection, long status)
{
    const char *body = connection->response;
    char *content_type = NULL;
    bool is_custom = connection->destination.is_custom;
    /* No sign-in page claims to have created or accepted something. */
    bool is_explicit = status == 201 || status == 202;

    body += strncmp(body, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    body += strspn(body, spaces);
    curl_easy_getinfo(connection->curl, CURLINFO_CONTENT_TYPE, &content_type);
    if (is_web_page(content_type, body) && !(is_custom && is_explicit))
        return "a web page";

    AUTO_JSON json_object *json = json_tokener_parse(body);
    if (states_failure(json))
        return "an error";
    if (is_custom || is_explicit || strstr(body, connection->report_id) || is_bare_ok(body, json))
        return NULL;
    return "words that do not name the report";
}

static struct attempt classify_failure(const struct connection *connection, CURLcode result)
{
    struct attempt attempt = {outcome_of_failure(result)};
    long tunnel_status = 0;

    curl_easy_getinfo(connection->curl, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (tunnel_status < 300) {
        error_set(&attempt.error, INQUEST_ERROR_SYSTEM, "%s%s",
                  *connection->failure ? connection->failure : curl_easy_strerror(result),
                  advice_for(result));
        return attempt;
    }
    /* The proxy has not seen the report, so its status is no refusal of the report. */
    if (outcome_of_status(tunnel_status) != OUTCOME_TRY_AGAIN)
        attempt.outcome = OUTCOME_BLOCKED;
    error_set(&attempt.error, INQUEST_ERROR_SYSTEM, "the proxy answered %ld", tunnel_status);
    return attempt;
}

struct attempt response_classify(struct connection *connection, CURLcode result)
{
    long status = response_status(connection);

    /* A server that refuses a request often closes the connection early. Its status still counts.
     */
    if (result != CURLE_OK && status < 300)
        return classify_failure(connection, result);
    /* A body that was cut short may end inside a secret, which the mask would then miss. */
    if (result != CURLE_OK)
        *connection->response = '\0';

    struct attempt attempt = {outcome_of_status(status), requested_hold(connection, status)};
    const char *unacknowledged =
        attempt.outcome == OUTCOME_SENT ? why_unacknowledged(connection, status) : NULL;
    if (unacknowledged)
        attempt.outcome = OUTCOME_BLOCKED;
    if (attempt.outcome != OUTCOME_SENT)
        describe_response(connection, status, unacknowledged, &attempt.error);
    return attempt;
}
