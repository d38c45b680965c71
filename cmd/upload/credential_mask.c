#include "cmd/upload/credential_mask.h"

#include "cmd/upload/destination.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <resolv.h>
#include <string.h>

/* A shorter one, such as the 1 of "?v=1", is masked only where it is a whole word. */
enum { SHORTEST_ANYWHERE = 4 };

bool credential_mask_add(struct credential_mask *mask, const char *text)
{
    char *copy = text && *text ? strdup(text) : NULL;

    if (copy && ARRAY_PUSH(&mask->secrets, copy))
        return true;
    free(copy);
    return !text || !*text;
}

static bool add_basic(struct credential_mask *mask, const char *user, const char *password)
{
    char *pair;
    int length = asprintf(&pair, "%s:%s", user, password);

    if (length < 0)
        return false;
    size_t room = 2 * (size_t)length + 4;
    AUTO_FREE char *encoded = malloc(room);
    bool is_encoded = encoded && b64_ntop((unsigned char *)pair, (size_t)length, encoded, room) > 0;
    free(pair);
    if (is_encoded)
        encoded[strcspn(encoded, "=")] = '\0';
    return is_encoded && credential_mask_add(mask, encoded);
}

static bool add_query(struct credential_mask *mask, char *query)
{
    bool added = true;

    for (char *pair; (pair = strsep(&query, "&"));) {
        AUTO_CURL_TEXT char *value =
            curl_easy_unescape(NULL, strchr(pair, '=') ? strchr(pair, '=') + 1 : pair, 0, NULL);
        added &= value && credential_mask_add(mask, value);
    }
    return added;
}

bool credential_mask_add_url(struct credential_mask *mask, const char *url)
{
    CLEANUP(cleanup_url) CURLU *parsed = curl_url();

    if (!parsed)
        return false;
    /* A proxy's may have no scheme, or one that is not libcurl's for transfers. */
    if (!url || curl_url_set(parsed, CURLUPART_URL, url,
                             CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
        return true;
    AUTO_CURL_TEXT char *user = url_part(parsed, CURLUPART_USER, CURLU_URLDECODE);
    AUTO_CURL_TEXT char *password = url_part(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE);
    AUTO_CURL_TEXT char *query = url_part(parsed, CURLUPART_QUERY, 0);
    return credential_mask_add(mask, user) && credential_mask_add(mask, password) &&
           (!(user || password) || add_basic(mask, user ? user : "", password ? password : "")) &&
           add_query(mask, query);
}

void credential_mask_deinit(struct credential_mask *mask)
{
    ARRAY_FOR_EACH (secret, &mask->secrets)
        free(*secret);
    free(mask->secrets.items);
}

/* How many bytes at `text` spell the character; 0 if they do not. */
static size_t spelling_length(const char *text, char character)
{
    static const char *const hex_prefixes[] = {"%25", "%", "\\u00", "\\x"};
    char escape[8];

    for (size_t i = 0; (*text == '%' || *text == '\\') && i < LENGTH(hex_prefixes); i++) {
        int length =
            snprintf(escape, sizeof escape, "%s%02x", hex_prefixes[i], (unsigned char)character);
        if (strncasecmp(text, escape, (size_t)length) == 0)
            return (size_t)length;
    }
    if (*text == '\\' && text[1] == character)
        return 2;
    /* In a query, each of these two stands for the other. */
    return *text == character || (*text && strchr("+ ", *text) && strchr("+ ", character));
}

/* Does it start with the JSON escape of a character beyond ASCII? */
static bool starts_with_escape(const char *text)
{
    return strncmp(text, "\\u", 2) == 0 && strnlen(text, 6) == 6 &&
           (!text_starts_with(text + 2, "00") || text[4] >= '8');
}

static size_t match_length(const char *text, const char *secret)
{
    const char *end = text;

    while (*secret) {
        size_t length = spelling_length(end, *secret);
        if (length) {
            end += length;
            secret++;
        } else if (!isascii(*secret) && starts_with_escape(end)) {
            /* JSON spells characters, not their bytes. Any beyond ASCII are taken to match. */
            while (starts_with_escape(end))
                end += strlen("\\u0000");
            while (!isascii(*secret))
                secret++;
        } else {
            return 0;
        }
    }
    return (size_t)(end - text);
}

void credential_mask_apply(const struct credential_mask *mask, char *text)
{
    /* Bytes are masked only after they have been searched, since secrets may overlap. */
    size_t hidden_until = 0;
    bool is_in_word = false;

    for (size_t i = 0; text[i]; i++) {
        ARRAY_FOR_EACH (secret, &mask->secrets) {
            size_t end = i + match_length(text + i, *secret);
            bool is_word = !is_in_word && !isalnum((unsigned char)text[end]);
            if (end > hidden_until && (is_word || strlen(*secret) >= SHORTEST_ANYWHERE))
                hidden_until = end;
        }
        is_in_word = isalnum((unsigned char)text[i]);
        if (i < hidden_until)
            text[i] = '*';
    }
}
