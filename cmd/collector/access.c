#include "cmd/collector/access.h"

#include "cmd/collector/address.h"
#include "cmd/collector/local_user.h"

#include <string.h>

/* A browser asks its user for a password, and sends that. */
static bool offers(const struct exchange *exchange, const struct token *token)
{
    const char *header = exchange_header(exchange, "Authorization");
    char *password = NULL;

    if (header && strncasecmp(header, "Bearer ", 7) == 0)
        return token_matches(token, header + 7 + strspn(header + 7, " "));

    char *user = MHD_basic_auth_get_username_password(exchange->connection, &password);
    bool matches = password && token_matches(token, password);
    MHD_free(user);
    MHD_free(password);
    return matches;
}

static bool check_token(struct exchange *exchange, enum right right)
{
    struct collector *collector = exchange->collector;
    bool reads = right != RIGHT_SUBMIT;

    if (offers(exchange, reads ? &collector->read_token : &collector->submit_token))
        return true;
    collector->counters.unauthorized++;
    exchange_set_header(exchange, "WWW-Authenticate",
                        reads ? "Basic realm=\"inquest: any user name, and the read token\""
                              : "Bearer realm=\"inquest\"");
    return exchange_fail(exchange, MHD_HTTP_UNAUTHORIZED, "this needs the collector's %s token%s",
                         reads ? "read" : "submit",
                         exchange->wants_page ? ": give it as the password, with any user name"
                                              : "");
}

/* Reports hold other users' last words and registers. */
static bool check_local_user(struct exchange *exchange)
{
    if (exchange->collector->lets_anyone_read ||
        local_user_may_read(
            MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd))
        return true;
    exchange->collector->counters.unauthorized++;
    return exchange_fail(exchange, MHD_HTTP_FORBIDDEN,
                         "a collector without tokens shows reports only to its own user and to "
                         "administrators; start it with tokens, or with --let-anyone-read");
}

static bool is_from_another_site(const struct exchange *exchange, const char *host)
{
    const char *origin = exchange_header(exchange, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;

    return origin && !(authority && host && strcasecmp(authority + 3, host) == 0);
}

bool access_check(struct exchange *exchange, enum right right)
{
    const char *host = exchange_header(exchange, "Host");
    bool has_tokens = *exchange->collector->read_token.text;

    /* A site can point its own name at loopback, but gets no token by that. */
    if (!has_tokens && host && !host_is_loopback(host))
        return exchange_fail(exchange, MHD_HTTP_FORBIDDEN,
                             "a collector without tokens answers only as localhost or a loopback "
                             "address");
    if (is_from_another_site(exchange, host))
        return exchange_fail(exchange, MHD_HTTP_FORBIDDEN, "requests from other sites are refused");
    if (has_tokens)
        return right == RIGHT_NONE || check_token(exchange, right);
    return right != RIGHT_READ || check_local_user(exchange);
}
