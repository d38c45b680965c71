#include "cmd/upload/answer.h"

#include "cmd/upload/acknowledgement.h"
#include "cmd/upload/sentry_envelope.h"
#include "lib/base/error.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_QUOTED = 200 };

long answer_status(const struct connection *connection)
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
    return result == CURLE_PEER_FAILED_VERIFICATION ? "; --ca-file names a private CA"
           : result == CURLE_SSL_CONNECT_ERROR ? "; a collector with no certificate needs http://"
                                               : "";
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

static void describe_answer(struct connection *connection, long status, const char *doubt,
                            struct inquest_error *error)
{
    char *target = NULL;

    curl_easy_getinfo(connection->curl, CURLINFO_REDIRECT_URL, &target);
    if ((target = url_without_secrets(target)))
        snprintf(connection->reply, sizeof connection->reply,
                 "a redirect to %s, which is not followed", target);
    curl_free(target);

    AUTO_JSON json_object *json = json_tokener_parse(connection->reply);
    char *words = connection->reply;
    if (json_object_is_type(json, json_type_object))
        snprintf(words, sizeof connection->reply, "%s",
                 json_get_text_or(json, "error",
                                  json_get_text_or(json, "detail", json_serialize(json, NULL))));
    else if (*words == '<')
        *words = '\0';
    credential_mask_apply(&connection->credential_mask, words);

    bool lacks_token =
        status == 401 && !*connection->token.text && !connection->destination.sentry_key;
    char answer[96];
    if (doubt)
        snprintf(answer, sizeof answer, "%ld with %s, which is no acknowledgement", status, doubt);
    else
        snprintf(answer, sizeof answer, "%ld", status);
    error_set(error, INQUEST_ERROR_SYSTEM, "the collector answered %s%s%.*s%s", answer,
              *words ? ": " : "", (int)MIN(strcspn(words, "\r\n"), MAX_QUOTED), words,
              lacks_token ? "; give a token with --token-file or $" TOKEN_VARIABLE : "");
}

static const char *doubt_of_delivery(const struct connection *connection, long status)
{
    char *type = NULL;

    curl_easy_getinfo(connection->curl, CURLINFO_CONTENT_TYPE, &type);
    return acknowledgement_doubt(&(struct reply){status, type, connection->reply},
                                 connection->report_id, connection->destination.is_custom);
}

static struct attempt judge_failure(const struct connection *connection, CURLcode result)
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
    /* The proxy has not seen the report, so it cannot have refused that. */
    if (outcome_of_status(tunnel_status) != OUTCOME_TRY_AGAIN)
        attempt.outcome = OUTCOME_BLOCKED;
    error_set(&attempt.error, INQUEST_ERROR_SYSTEM, "the proxy answered %ld", tunnel_status);
    return attempt;
}

struct attempt answer_judge(struct connection *connection, CURLcode result)
{
    long status = answer_status(connection);

    /* A server that says no often hangs up on the rest, and its status stands all the same. */
    if (result != CURLE_OK && status < 300)
        return judge_failure(connection, result);
    /* Its words may stop in the middle of a secret, which would then not be recognised. */
    if (result != CURLE_OK)
        *connection->reply = '\0';

    struct attempt attempt = {outcome_of_status(status), requested_hold(connection, status)};
    const char *doubt =
        attempt.outcome == OUTCOME_DELIVERED ? doubt_of_delivery(connection, status) : NULL;
    if (doubt)
        attempt.outcome = OUTCOME_BLOCKED;
    if (attempt.outcome != OUTCOME_DELIVERED)
        describe_answer(connection, status, doubt, &attempt.error);
    return attempt;
}
