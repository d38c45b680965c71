/* Posts the table `events` to a URL, in order, from a thread of its own. An event is added in the
 * transaction that causes it, and removed once the receiver has taken it. */
#pragma once

#include "cmd/collector/collector.h"

#include <curl/curl.h>

struct webhook {
    struct collector *collector;
    const char *address; /* the collector's own, for links */
    CURL *curl;
    struct curl_slist *headers;
    pthread_t thread;
    bool is_running;
    atomic_bool must_stop;
};

/* Before any report is taken. With a `url` of NULL, it only turns new events off. */
bool webhook_start(struct webhook *webhook, struct collector *collector, const char *url,
                   const char *address, struct inquest_error *error);
void webhook_stop(struct webhook *webhook);
