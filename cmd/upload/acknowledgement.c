#include "cmd/upload/acknowledgement.h"

#include "lib/base/array.h"
#include "report/json_value.h"

#include <string.h>

static const char spaces[] = " \t\r\n";

/* By the body above all: many servers call a plain "OK" text/html. */
static bool is_web_page(const struct reply *reply, const char *body)
{
    static const char *const tags[] = {"<!doctype html", "<html",   "<head>", "<body",
                                       "<form",          "<script", "<meta "};

    if (*body == '{' || *body == '[')
        return false;
    for (size_t i = 0; i < LENGTH(tags); i++)
        if (strcasestr(body, tags[i]))
            return true;
    return *body == '<' && reply->content_type && strcasestr(reply->content_type, "html");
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

static bool says_no(json_object *json)
{
    return is_set(json_get(json, "error")) || is_set(json_get(json, "errors")) ||
           is_false(json_get(json, "ok")) || is_false(json_get(json, "success")) ||
           strcasecmp(json_get_text_or(json, "status", ""), "error") == 0;
}

/* As a server that stands in for the collector, or relays to Sentry, may answer. */
static bool says_just_yes(const char *body, json_object *json)
{
    if (json_object_is_type(json, json_type_object))
        return !json_object_object_length(json) || json_get_flag(json, "ok") ||
               json_get_flag(json, "success") ||
               strcasecmp(json_get_text_or(json, "status", ""), "ok") == 0;
    body += strncasecmp(body, "ok", 2) == 0 ? 2 : 0;
    return !body[strspn(body, spaces)];
}

const char *acknowledgement_doubt(const struct reply *reply, const char *id, bool is_custom)
{
    const char *body = reply->body + (strncmp(reply->body, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    AUTO_JSON json_object *json = json_tokener_parse(body += strspn(body, spaces));
    /* No sign-in page claims to have created or accepted something. */
    bool is_explicit = reply->status == 201 || reply->status == 202;

    if (is_web_page(reply, body) && !(is_custom && is_explicit))
        return "a web page";
    if (says_no(json))
        return "an error";
    if (is_custom || is_explicit || strstr(body, id) || says_just_yes(body, json))
        return NULL;
    return "words that do not name the report";
}
