/* The options of the commands that upload. */
#pragma once

#include "cmd/common/shell_word.h"
#include "cmd/upload/credentials.h"
#include "lib/base/buffer.h"
#include "lib/inquest.h"
#include "report/labels.h"
#include "report/shareable.h"

#include <argp.h>

/* How the URL reaches the uploader: it can hold a key, which must stay out of the process list. */
#define UPLOAD_URL_VARIABLE "INQUEST_UPLOAD_URL"

struct upload_options {
    const char *url; /* the command sets it */
    const char *spool_folder;
    unsigned spool_limit; /* in MiB */
    struct share_options share;
    const struct buffer *core; /* a slim one, to send with the next report; may be NULL */
    bool *has_lost_reports;    /* shared with the processes that the command forks */
    bool only_spools;          /* another process sends the reports */
    struct credentials credentials;
    struct label_text labels; /* what share.labels points to */
};

/* Its input is a zeroed struct upload_options. */
extern const struct argp upload_argp;

struct retry_advice {
    char text[sizeof(struct shell_word) + 64];
};

/* The end of a message: the command that sends what waits in these options' spool. */
struct retry_advice upload_retry_advice(const struct upload_options *options);

/* NULL if the URL has the scheme http or https, and a host; else words such as "names no host".
 * The uploader has libcurl parse the rest. */
const char *upload_url_problem(const char *url);
/* Gives a usage error if the URL has such a problem. */
void upload_set_url(struct argp_state *state, struct upload_options *options, const char *url);
