/* What an upload URL means. Only helper programs link this. */
#pragma once

#include "lib/inquest.h"

#include <curl/curl.h>

struct destination {
    CURLU *endpoint;  /* where reports are POSTed */
    char *sentry_key; /* NULL unless the URL is a DSN */
    char *shown;      /* the endpoint with no secrets, for messages */
};

/* KEY@HOST[/PREFIX]/NUMBER is a Sentry DSN. Any other URL takes our own reports, at /api/v1/reports
 * if it has no path. */
bool destination_init(struct destination *destination, const char *url,
                      struct inquest_error *error);
void destination_deinit(struct destination *destination);

/* The URL without user, password, query and fragment, for curl_free(); NULL if it is no URL. */
char *url_without_secrets(const char *url);
