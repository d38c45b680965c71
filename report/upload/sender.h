/* POSTs reports to a collector, over one connection. Only helper programs link this. */
#pragma once

#include "lib/inquest.h"

#include <curl/curl.h>

struct sender {
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    char failure[CURL_ERROR_SIZE];
    char reply[200]; /* the start of the last one */
};

enum delivery { DELIVERED, DELIVERY_REFUSED, DELIVERY_FAILED };

/* A URL with no path stands for /api/v1/reports on that host. */
bool sender_init(struct sender *sender, const char *url, struct inquest_error *error);
void sender_deinit(struct sender *sender);

/* REFUSED is about this report; FAILED would befall any other too. */
enum delivery sender_post(struct sender *sender, const char *body, size_t size,
                          struct inquest_error *error);
