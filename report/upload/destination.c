#include "report/upload/destination.h"

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "report/upload/provenance.h"

#include <string.h>

static void cleanup_curl_text(char **text)
{
    curl_free(*text);
}

static char *part_of(CURLU *url, CURLUPart part)
{
    char *text = NULL;

    return curl_url_get(url, part, &text, 0) == CURLUE_OK ? text : NULL;
}

static void drop_credentials(CURLU *url)
{
    curl_url_set(url, CURLUPART_USER, NULL, 0);
    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
}

char *url_without_secrets(const char *url)
{
    CURLU *parsed = curl_url();
    char *text = NULL;

    if (parsed && url && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK) {
        drop_credentials(parsed);
        curl_url_set(parsed, CURLUPART_QUERY, NULL, 0);
        curl_url_set(parsed, CURLUPART_FRAGMENT, NULL, 0);
        text = part_of(parsed, CURLUPART_URL);
    }
    curl_url_cleanup(parsed);
    return text;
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
    CLEANUP(cleanup_curl_text) char *path = part_of(url, CURLUPART_PATH);
    CLEANUP(cleanup_curl_text) char *user = part_of(url, CURLUPART_USER);
    char *envelope_path;

    if (!path)
        return false;
    if (strcmp(path, "/") == 0)
        return curl_url_set(url, CURLUPART_PATH, REPORTS_PATH, 0) == CURLUE_OK;
    const char *project = user && *user ? project_in(path) : NULL;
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
        return error_set(error, INQUEST_ERROR_SYSTEM, "the upload URL is not valid: %s",
                         curl_url_strerror(result));
    if (!choose_endpoint(destination))
        return error_no_memory(error);
    CLEANUP(cleanup_curl_text) char *whole = part_of(destination->endpoint, CURLUPART_URL);
    return (destination->shown = url_without_secrets(whole)) || error_no_memory(error);
}

void destination_deinit(struct destination *destination)
{
    curl_url_cleanup(destination->endpoint);
    free(destination->sentry_key);
    curl_free(destination->shown);
}
