/* The address that the collector listens on. */
#pragma once

#include "lib/inquest.h"

#include <netdb.h>
#include <sys/socket.h>

struct address {
    struct sockaddr_storage socket;
    socklen_t size;
};

/* HOST:PORT or [IPV6]:PORT. A bare PORT or :PORT is on loopback. */
bool address_parse(struct address *address, const char *text, struct inquest_error *error);
bool address_is_loopback(const struct address *address);

/* Is a Host header one that no other site can have pointed at us? */
bool host_is_loopback(const char *header);

/* Returns a listening socket, or -1. Port 0 is replaced by the one that the system chose. */
int address_listen(struct address *address, struct inquest_error *error);

struct address_text {
    char text[NI_MAXHOST + NI_MAXSERV + 4];
};

/* As it goes in a URL. */
struct address_text address_format(const struct address *address);
