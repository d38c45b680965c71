/* What an upload URL means. Only helper programs link this. */
#pragma once

#include "lib/base/cleanup.h"
#include "lib/inquest.h"

#include <curl/curl.h>

#define AUTO_CURL_TEXT CLEANUP(cleanup_curl_text)

struct destination {
    CURLU *endpoint;  /* where reports are POSTed */
    char *sentry_key; /* NULL unless the URL is a DSN */
    char *shown;      /* the endpoint with no secrets, for messages */
    bool is_custom;   /* the URL names a path that is neither the collector's nor Sentry's */
};

/* KEY@HOST[/PREFIX]/NUMBER is a Sentry DSN. Any other URL takes our own reports, at /api/v1/reports
 * if it has no path. */
bool destination_init(struct destination *destination, const char *url,
                      struct inquest_error *error);
void destination_deinit(struct destination *destination);

/* Is it inquest's own collector, perhaps under a prefix? */
bool destination_is_collector(const struct destination *destination);
/* Another path of that collector, for curl_url_cleanup(). NULL when out of memory. */
CURLU *destination_api_url(const struct destination *destination, const char *path);

static inline void cleanup_curl_text(char **text)
{
    curl_free(*text);
}

static inline void cleanup_url(CURLU **url)
{
    curl_url_cleanup(*url);
}

/* For curl_free(); NULL if the URL has no such part. */
char *url_part(CURLU *url, CURLUPart part, unsigned flags);
/* The URL without user, password, query and fragment, for curl_free(); NULL if it is no URL. */
char *url_without_secrets(const char *url);
