/* The collector's tokens, TLS files and webhook URL. Each comes from its option, else from its
 * variable, else from the systemd credential of its name. */
#pragma once

#include "cmd/collector/collector.h"
#include "cmd/collector/http/server.h"

#include <limits.h>

#define SUBMIT_TOKEN_VARIABLE "INQUEST_SUBMIT_TOKEN"
#define READ_TOKEN_VARIABLE "INQUEST_READ_TOKEN"
#define ADMIN_TOKEN_VARIABLE "INQUEST_ADMIN_TOKEN"
#define SYMBOLS_TOKEN_VARIABLE "INQUEST_SYMBOLS_TOKEN"
#define WEBHOOK_VARIABLE "INQUEST_WEBHOOK_URL"

struct secrets {
    const char *submit_token_file, *read_token_file, *admin_token_file, *symbols_token_file;
    const char *webhook; /* NULL if there is none */

    /* What secrets_read() may make `webhook` and the server's options point to. */
    struct token found_webhook;
    char tls_cert[PATH_MAX], tls_key[PATH_MAX];
};

/* Fails if they are not safe to serve with. `is_public` is for listening beyond loopback. */
bool secrets_read(struct secrets *secrets, struct collector *collector,
                  struct server_options *server, bool is_public, struct inquest_error *error);
