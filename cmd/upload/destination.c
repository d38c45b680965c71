#include "cmd/upload/destination.h"

#include "cmd/upload/protocol.h"
#include "lib/base/error.h"

#include <string.h>

char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;

    return curl_url_get(url, part, &text, flags) == CURLUE_OK ? text : NULL;
}

static void drop_credentials(CURLU *url)
{
    curl_url_set(url, CURLUPART_USER, NULL, 0);
    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
}

char *url_without_secrets(const char *url)
{
    CLEANUP(cleanup_url) CURLU *parsed = curl_url();

    if (!parsed || !url || curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK)
        return NULL;
    drop_credentials(parsed);
    curl_url_set(parsed, CURLUPART_QUERY, NULL, 0);
    curl_url_set(parsed, CURLUPART_FRAGMENT, NULL, 0);
    return url_part(parsed, CURLUPART_URL, 0);
}

/* The last name of the path, if that is a number. Drops a slash after it. */
static const char *project_in(char *path)
{
    size_t length = strlen(path);

    if (length > 1 && path[length - 1] == '/')
        path[length - 1] = '\0';
    const char *name = basename(path);
    return *name && !name[strspn(name, "0123456789")] ? name : NULL;
}

static bool choose_endpoint(struct destination *destination)
{
    CURLU *url = destination->endpoint;
    AUTO_CURL_TEXT char *path = url_part(url, CURLUPART_PATH, 0);
    AUTO_CURL_TEXT char *user = url_part(url, CURLUPART_USER, 0);
    char *envelope_path;

    if (!path)
        return false;
    if (strcmp(path, "/") == 0)
        return curl_url_set(url, CURLUPART_PATH, REPORTS_PATH, 0) == CURLUE_OK;
    const char *project = user && *user ? project_in(path) : NULL;
    destination->is_custom = !project && strcmp(path, REPORTS_PATH) != 0;
    if (!project)
        return true;
    if (asprintf(&envelope_path, "%.*sapi/%s/envelope/", (int)(project - path), path, project) < 0)
        return false;
    CURLUcode result = curl_url_set(url, CURLUPART_PATH, envelope_path, 0);
    free(envelope_path);
    drop_credentials(url);
    return result == CURLUE_OK && (destination->sentry_key = strdup(user));
}

bool destination_init(struct destination *destination, const char *url, struct inquest_error *error)
{
    *destination = (struct destination){curl_url()};
    if (!destination->endpoint)
        return error_no_memory(error);

    CURLUcode result = curl_url_set(destination->endpoint, CURLUPART_URL, url, 0);
    if (result != CURLUE_OK)
        return error_set(
            error, INQUEST_ERROR_SYSTEM, "the upload URL is not valid: %s",
            result == CURLUE_BAD_PORT_NUMBER
                ? "its port is not a number up to 65535"
                : "check its host, and percent-encode spaces and the signs in a password");
    if (!choose_endpoint(destination))
        return error_no_memory(error);
    AUTO_CURL_TEXT char *whole = url_part(destination->endpoint, CURLUPART_URL, 0);
    return (destination->shown = url_without_secrets(whole)) || error_no_memory(error);
}

void destination_deinit(struct destination *destination)
{
    curl_url_cleanup(destination->endpoint);
    free(destination->sentry_key);
    curl_free(destination->shown);
}

static const char *find_reports_path(const char *path)
{
    const char *found = path ? strstr(path, REPORTS_PATH) : NULL;

    return found && strcmp(found, REPORTS_PATH) == 0 ? found : NULL;
}

bool destination_is_collector(const struct destination *destination)
{
    AUTO_CURL_TEXT char *path = url_part(destination->endpoint, CURLUPART_PATH, 0);

    return find_reports_path(path);
}

CURLU *destination_api_url(const struct destination *destination, const char *path)
{
    AUTO_CURL_TEXT char *given = url_part(destination->endpoint, CURLUPART_PATH, 0);
    char *whole;

    if (!given)
        return NULL;
    const char *end = find_reports_path(given) ?: strchr(given, '\0');
    while (end > given && end[-1] == '/')
        end--;
    if (asprintf(&whole, "%.*s%s", (int)(end - given), given, path) < 0)
        return NULL;
    CURLU *url = curl_url_dup(destination->endpoint);
    if (url && curl_url_set(url, CURLUPART_PATH, whole, 0) != CURLUE_OK) {
        curl_url_cleanup(url);
        url = NULL;
    }
    free(whole);
    return url;
}
