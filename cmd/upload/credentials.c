#include "cmd/upload/credentials.h"

enum { CA_FILE = 0x280, CLIENT_CERT, CLIENT_KEY };

static const struct argp_option option_list[] = {
    {"ca-file", CA_FILE, "FILE", 0, "Trust the certificate authority in this PEM file"},
    {"client-cert", CLIENT_CERT, "FILE", 0,
     "Identify to the collector with the certificate in this PEM file"},
    {"client-key", CLIENT_KEY, "FILE", 0,
     "The client certificate's key, if it is in a separate file"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct credentials *credentials = state->input;

    if (key == CA_FILE)
        credentials->ca_file = value;
    else if (key == CLIENT_CERT)
        credentials->client_cert = value;
    else if (key == CLIENT_KEY)
        credentials->client_key = value;
    else if (key != ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;
    else if (credentials->client_key && !credentials->client_cert)
        argp_error(state, "--client-key needs --client-cert");
    return 0;
}

const struct argp credentials_argp = {option_list, parse_option};
