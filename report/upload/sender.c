#include "report/upload/sender.h"

#include "lib/base/error.h"

#include <string.h>
#include <sys/param.h>

enum { CONNECT_SECONDS = 10, STALL_SECONDS = 30 };

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
    struct sender *sender = context;
    size_t used = strlen(sender->reply);

    strncat(sender->reply, data, MIN(size * count, sizeof sender->reply - 1 - used));
    return size * count;
}

static bool parse_url(struct sender *sender, const char *url, struct inquest_error *error)
{
    CURLUcode result = curl_url_set(sender->url, CURLUPART_URL, url, 0);
    char *path = NULL;

    if (result != CURLUE_OK)
        return error_set(error, INQUEST_ERROR_SYSTEM, "the upload URL is not valid: %s",
                         curl_url_strerror(result));
    if (curl_url_get(sender->url, CURLUPART_PATH, &path, 0) == CURLUE_OK && strcmp(path, "/") == 0)
        curl_url_set(sender->url, CURLUPART_PATH, "/api/v1/reports", 0);
    curl_free(path);
    return true;
}

bool sender_init(struct sender *sender, const char *url, struct inquest_error *error)
{
    *sender = (struct sender){curl_easy_init(), curl_url(),
                              curl_slist_append(NULL, "Content-Type: application/json")};
    /* An empty Expect spares a round trip. */
    if (!sender->curl || !sender->url || !sender->headers ||
        !curl_slist_append(sender->headers, "Expect:"))
        return error_no_memory(error);
    curl_easy_setopt(sender->curl, CURLOPT_CURLU, sender->url);
    curl_easy_setopt(sender->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(sender->curl, CURLOPT_HTTPHEADER, sender->headers);
    curl_easy_setopt(sender->curl, CURLOPT_USERAGENT, "inquest/" INQUEST_VERSION);
    curl_easy_setopt(sender->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(sender->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(sender->curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(sender->curl, CURLOPT_ERRORBUFFER, sender->failure);
    curl_easy_setopt(sender->curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(sender->curl, CURLOPT_WRITEDATA, sender);
    return parse_url(sender, url, error);
}

void sender_deinit(struct sender *sender)
{
    curl_easy_cleanup(sender->curl);
    curl_url_cleanup(sender->url);
    curl_slist_free_all(sender->headers);
}

enum delivery sender_post(struct sender *sender, const char *body, size_t size,
                          struct inquest_error *error)
{
    long status = 0;

    *sender->reply = *sender->failure = '\0';
    curl_easy_setopt(sender->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(sender->curl, CURLOPT_POSTFIELDS, body);
    CURLcode result = curl_easy_perform(sender->curl);
    if (result != CURLE_OK) {
        error_set(error, INQUEST_ERROR_SYSTEM, "%s",
                  *sender->failure ? sender->failure : curl_easy_strerror(result));
        return DELIVERY_FAILED;
    }
    curl_easy_getinfo(sender->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2)
        return DELIVERED;
    sender->reply[strcspn(sender->reply, "\r\n")] = '\0';
    error_set(error, INQUEST_ERROR_SYSTEM, "the collector answered %ld%s%s", status,
              *sender->reply ? ": " : "", sender->reply);
    return status == 400 || status == 413 || status == 422 ? DELIVERY_REFUSED : DELIVERY_FAILED;
}
