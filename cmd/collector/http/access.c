#include "cmd/collector/http/access.h"

#include "cmd/collector/http/address.h"
#include "cmd/collector/http/local_user.h"

#include <string.h>

/* A browser asks its user for a password, and sends that. */
static bool offers(const struct request *request, const struct token *token)
{
    const char *header = request_header(request, "Authorization");
    char *password = NULL;

    if (header && strncasecmp(header, "Bearer ", 7) == 0)
        return token_matches(token, header + 7 + strspn(header + 7, " "));

    char *user = MHD_basic_auth_get_username_password(request->connection, &password);
    bool matches = password && token_matches(token, password);
    MHD_free(user);
    MHD_free(password);
    return matches;
}

static bool check_token(struct request *request, enum right right)
{
    struct collector *collector = request->collector;
    bool has_own_token = right == RIGHT_SEND_SYMBOLS && *collector->symbols_token.text;
    bool sends = right == RIGHT_SUBMIT || right == RIGHT_SEND_SYMBOLS;
    const char *name = has_own_token           ? "symbols"
                       : sends                 ? "submit"
                       : right == RIGHT_CHANGE ? "admin"
                                               : "read";
    char challenge[64];

    if (sends
            ? offers(request, has_own_token ? &collector->symbols_token : &collector->submit_token)
            : offers(request, &collector->admin_token) ||
                  (right != RIGHT_CHANGE && offers(request, &collector->read_token)))
        return true;
    collector->counters.unauthorized++;
    if (right == RIGHT_CHANGE && !*collector->admin_token.text)
        return request_fail(request, MHD_HTTP_FORBIDDEN,
                            "this collector takes no changes; start it with --admin-token-file");
    snprintf(challenge, sizeof challenge,
             "Basic realm=\"inquest: any user name, and the %s token\"", name);
    request_set_header(request, "WWW-Authenticate", sends ? "Bearer realm=\"inquest\"" : challenge);
    return request_fail(request, MHD_HTTP_UNAUTHORIZED, "this needs the collector's %s token%s",
                        name,
                        request->wants_page ? ": give it as the password, with any user name" : "");
}

static bool is_local_administrator(const struct request *request)
{
    return local_user_is_trusted(
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd);
}

/* Reports hold other users' last words and registers. */
static bool check_local_user(struct request *request, enum right right)
{
    if ((right == RIGHT_READ && request->collector->lets_anyone_read) ||
        is_local_administrator(request))
        return true;
    request->collector->counters.unauthorized++;
    return request_fail(
        request, MHD_HTTP_FORBIDDEN,
        "a collector without tokens %s its own user and %s administrators; start it with tokens%s",
        right == RIGHT_READ ? "shows reports only to" : "takes changes only from",
        right == RIGHT_READ ? "to" : "from",
        right == RIGHT_READ ? ", or with --let-anyone-read" : "");
}

/* Any site can make a browser post a form, with the user's password. So a form must show where it
 * is from. Other methods need a preflight, which is never granted. */
static bool may_be_forged(const struct request *request)
{
    const char *site = request_header(request, "Sec-Fetch-Site");

    return site ? strcmp(site, "same-origin") != 0
                : request->wants_page && !request_header(request, "Origin");
}

static bool is_from_another_site(const struct request *request, const char *host)
{
    const char *origin = request_header(request, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;

    return origin && !(authority && host && strcasecmp(authority + 3, host) == 0);
}

bool access_check(struct request *request, enum right right)
{
    const char *host = request_header(request, "Host");
    bool has_tokens = *request->collector->read_token.text;

    /* DNS rebinding: a site can point its own name at loopback. Tokens, if any, stop that. */
    if (!has_tokens && host && !host_is_loopback(host))
        return request_fail(request, MHD_HTTP_FORBIDDEN,
                            "a collector without tokens answers only as localhost or a loopback "
                            "address");
    if (is_from_another_site(request, host) || (right == RIGHT_CHANGE && may_be_forged(request)))
        return request_fail(request, MHD_HTTP_FORBIDDEN, "requests from other sites are refused");
    if (has_tokens)
        return right == RIGHT_NONE || check_token(request, right);
    return (right != RIGHT_READ && right != RIGHT_CHANGE) || check_local_user(request, right);
}

enum change_access access_to_changes(const struct request *request)
{
    const struct collector *collector = request->collector;

    if (*collector->admin_token.text)
        return offers(request, &collector->admin_token) ? CHANGES_ALLOWED : CHANGES_AFTER_SIGN_IN;
    return !*collector->read_token.text &&
                   (!collector->lets_anyone_read || is_local_administrator(request))
               ? CHANGES_ALLOWED
               : CHANGES_NONE;
}
