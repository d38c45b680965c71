/* The files with which a client and a collector identify themselves to each other. */
#pragma once

#include <argp.h>

/* Each is a path, or NULL. */
struct credentials {
    const char *token_file, *ca_file, *client_cert, *client_key;
};

/* --ca-file, --client-cert and --client-key. Its input is a struct credentials. Each command has a
 * --token-file of its own, since they need different tokens. */
extern const struct argp credentials_argp;
