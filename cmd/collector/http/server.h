/* The HTTP side of the collector: a thread for each connection. */
#pragma once

#include "cmd/collector/collector.h"
#include "cmd/collector/http/watchdog.h"

struct server {
    struct collector *collector;
    struct watchdog watchdog;
    struct MHD_Daemon *daemon;
    char *certificate, *key;
};

struct server_options {
    unsigned timeout;               /* in seconds */
    const char *tls_cert, *tls_key; /* PEM files; both or neither */
};

/* Takes over the listening socket. */
bool server_start(struct server *server, struct collector *collector, int listener,
                  const struct server_options *options, struct inquest_error *error);
/* Waits for the requests in progress. */
void server_stop(struct server *server);
