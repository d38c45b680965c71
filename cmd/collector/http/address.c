#include "cmd/collector/http/address.h"

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

/* Returns what follows the host, or NULL. */
static const char *split_host(const char *text, char host[NI_MAXHOST])
{
    bool bracketed = *text == '[';
    size_t length = strcspn(text + bracketed, bracketed ? "]" : ":");

    if (length >= NI_MAXHOST || (bracketed && !text[1 + length]))
        return NULL;
    *(char *)mempcpy(host, text + bracketed, length) = '\0';
    return text + length + (bracketed ? 2 : 0);
}

static bool is_port(const char *text)
{
    return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static int resolve(struct address *address, const char *host, const char *port, int flags)
{
    struct addrinfo wanted = {.ai_flags = flags, .ai_socktype = SOCK_STREAM}, *found;
    int failure = getaddrinfo(host, port, &wanted, &found);

    if (failure)
        return failure;
    address->size = found->ai_addrlen;
    memcpy(&address->socket, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return 0;
}

bool address_parse(struct address *address, const char *text, struct inquest_error *error)
{
    char host[NI_MAXHOST] = "";
    const char *port = text;

    if (!is_port(text) && (!(port = split_host(text, host)) || *port != ':' || !is_port(++port)))
        return error_set(error, INQUEST_ERROR_DAMAGED,
                         "'%s' is not ADDRESS:PORT, such as 127.0.0.1:8749 or [::1]:8749", text);

    bool is_local = !*host || strcasecmp(host, "localhost") == 0;
    int failure = resolve(address, is_local ? "127.0.0.1" : host, port, 0);
    return !failure || error_set(error, INQUEST_ERROR_DAMAGED, "cannot find the address of %s: %s",
                                 host, gai_strerror(failure));
}

bool address_is_loopback(const struct address *address)
{
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)&address->socket;
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)&address->socket;

    return address->socket.ss_family == AF_INET ? ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                                : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
}

/* The port is not checked, since a client that comes through a tunnel uses a different one. */
bool host_is_loopback(const char *header)
{
    struct address address = {0};
    char host[NI_MAXHOST];
    const char *rest = split_host(header, host);

    if (!rest || (*rest && (*rest != ':' || !is_port(rest + 1))))
        return false;
    return strcasecmp(host, "localhost") == 0 ||
           (resolve(&address, host, NULL, AI_NUMERICHOST) == 0 && address_is_loopback(&address));
}

int address_listen(struct address *address, struct inquest_error *error)
{
    struct sockaddr *name = (struct sockaddr *)&address->socket;
    struct address_text asked = address_format(address);
    AUTO_CLOSE int fd = socket(name->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, name, address->size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, name, &address->size) == 0)
        return take_fd(&fd);
    error_set(error, INQUEST_ERROR_SYSTEM, "cannot listen on %s: %m", asked.text);
    return -1;
}

struct address_text address_format(const struct address *address)
{
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    bool is_v6 = address->socket.ss_family == AF_INET6;
    struct address_text formatted;

    getnameinfo((const struct sockaddr *)&address->socket, address->size, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(formatted.text, sizeof formatted.text, "%s%s%s:%s", is_v6 ? "[" : "", host,
             is_v6 ? "]" : "", port);
    return formatted;
}
