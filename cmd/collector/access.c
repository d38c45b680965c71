#include "cmd/collector/access.h"

#include "cmd/collector/address.h"
#include "cmd/collector/local_user.h"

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
    bool reads = right != RIGHT_SUBMIT;

    if (offers(request, reads ? &collector->read_token : &collector->submit_token))
        return true;
    collector->counters.unauthorized++;
    request_set_header(request, "WWW-Authenticate",
                       reads ? "Basic realm=\"inquest: any user name, and the read token\""
                             : "Bearer realm=\"inquest\"");
    return request_fail(request, MHD_HTTP_UNAUTHORIZED, "this needs the collector's %s token%s",
                        reads ? "read" : "submit",
                        request->wants_page ? ": give it as the password, with any user name" : "");
}

/* Reports hold other users' last words and registers. */
static bool check_local_user(struct request *request)
{
    if (request->collector->lets_anyone_read ||
        local_user_may_read(
            MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd))
        return true;
    request->collector->counters.unauthorized++;
    return request_fail(request, MHD_HTTP_FORBIDDEN,
                        "a collector without tokens shows reports only to its own user and to "
                        "administrators; start it with tokens, or with --let-anyone-read");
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
    if (is_from_another_site(request, host))
        return request_fail(request, MHD_HTTP_FORBIDDEN, "requests from other sites are refused");
    if (has_tokens)
        return right == RIGHT_NONE || check_token(request, right);
    return right != RIGHT_READ || check_local_user(request);
}
