/* The options of the commands that upload, and the hand-over to the program that does. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

#include <argp.h>

/* How the URL reaches the uploader: it can hold a key, which must stay out of the process list. */
#define UPLOAD_URL_VARIABLE "INQUEST_UPLOAD_URL"

struct delivery_options {
    const char *url; /* the command sets it */
    const char *spool;
    unsigned spool_limit; /* in MiB */
    bool with_arguments;
    const char *token_file, *ca_file, *client_cert, *client_key;
};

/* Its input is a zeroed struct delivery_options. */
extern const struct argp delivery_argp;

/* A usage error unless the URL is an http or https one. */
void delivery_set_url(struct argp_state *state, struct delivery_options *options, const char *url);

/* Puts the report on the disk, to be sent later. */
bool delivery_add_to_spool(const struct delivery_options *options, json_object *report,
                           struct inquest_error *error);
/* The same, and says why if it cannot. */
bool delivery_spool(const struct delivery_options *options, json_object *report);
/* Returns when it has finished; false if it could not be started. */
bool delivery_run_uploader(const struct delivery_options *options, bool is_awaited);
/* Tries for a few seconds to send all that waits, and says what is left. */
void delivery_flush(const struct delivery_options *options);
/* Both. False only if the report could not even be spooled. */
bool deliver(const struct delivery_options *options, json_object *report);
