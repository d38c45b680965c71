/* The options of the commands that upload, and the hand-over to the program that does. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

#include <argp.h>

/* How the URL reaches the uploader: it can hold a key, which must stay out of the process list. */
#define UPLOAD_URL_VARIABLE "INQUEST_UPLOAD_URL"

struct upload_options {
    const char *url; /* the command sets it */
    const char *spool_folder;
    unsigned spool_limit; /* in MiB */
    bool with_arguments;
    bool *has_lost_reports; /* shared with the processes that the command forks */
    bool only_spools;       /* another process sends the reports */
    const char *token_file, *ca_file, *client_cert, *client_key;
};

/* Its input is a zeroed struct delivery_options. */
extern const struct argp upload_argp;

/* A usage error unless the URL is an http or https one. */
void upload_set_url(struct argp_state *state, struct upload_options *options, const char *url);

/* Puts the report on the disk, to be sent later. If that fills the spool, some are sent now. Only
 * if none can be are reports dropped, which is an INQUEST_ERROR_LIMIT. */
bool upload_add_to_spool(const struct upload_options *options, json_object *report,
                         struct inquest_error *error);
/* The same, and says what went wrong. A lack of room is no reason to stop analysing, so that is
 * left for upload_flush() to fail on. */
bool upload_spool_report(const struct upload_options *options, json_object *report);
/* Sends all that waits, with no one waiting for it. */
void upload_run_uploader(const struct upload_options *options);
/* Tries for a few seconds to send all that waits, and says what is left. False if
 * upload_spool_report() lost a report for want of room. */
bool upload_flush(const struct upload_options *options);
/* Both. False if a report was lost. */
bool upload_report(const struct upload_options *options, json_object *report);
