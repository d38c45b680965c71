#include "cmd/arguments.h"
#include "cmd/delivery.h"
#include "report/stored.h"
#include "report/terminal.h"
#include "report/upload/courier.h"

#include <signal.h>
#include <string.h>

struct upload {
    struct delivery_options delivery;
    unsigned retry_for, timeout;
    bool quiet;
    char **files;
    int file_count;
};

enum { TO = 0x300, RETRY_FOR, TIMEOUT };

static const struct argp_option option_list[] = {
    {"to", TO, "URL", 0, "A collector or Sentry DSN ($" UPLOAD_URL_VARIABLE ")"},
    {"retry-for", RETRY_FOR, "SECONDS", 0, "Give up after so long with no report taken (10)"},
    {"timeout", TIMEOUT, "SECONDS", 0, "For how long the collector may be silent (15)"},
    {"quiet", 'q', NULL, 0, "Say only what went wrong"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct upload *self = state->input;
    const char *url = getenv(UPLOAD_URL_VARIABLE);

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->delivery;
        break;
    case TO:
        delivery_set_url(state, &self->delivery, value);
        break;
    case RETRY_FOR:
        self->retry_for = parse_number(state, "--retry-for", value, 0, 365 * 86400);
        break;
    case TIMEOUT:
        self->timeout = parse_number(state, "--timeout", value, 1, 3600);
        break;
    case 'q':
        self->quiet = true;
        break;
    case ARGP_KEY_ARGS:
        self->files = state->argv + state->next;
        self->file_count = state->argc - state->next;
        break;
    case ARGP_KEY_END:
        if (!self->delivery.url && !url)
            argp_error(state, "name the collector with --to URL");
        else if (!self->delivery.url)
            delivery_set_url(state, &self->delivery, url);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&delivery_argp}, {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "--to URL [FILE...]",
    "Send the JSON reports named, and all that wait in the spool for the same URL. A FILE may be "
    "compressed, or - for standard input.",
    children,
};

static bool spool_file(const struct upload *self, struct outbox *outbox, const char *path)
{
    struct inquest_error error;
    AUTO_JSON json_object *report =
        strcmp(path, "-") == 0 ? json_read_fd(STDIN_FILENO, &error) : json_read_file(path, &error);

    if (report && outbox_add(outbox, report, self->delivery.with_arguments, &error))
        return true;
    complain("%s: %s%s", path, error.message,
             error.kind == INQUEST_ERROR_NOT_A_CORE ? "; 'inquest analyze --json CORE' makes one"
                                                    : "");
    return false;
}

static bool upload(const struct upload *self, struct outbox *outbox, struct sender *sender)
{
    struct courier courier = {outbox, sender, self->retry_for};
    bool all_spooled = true, drained = true;

    for (int i = 0; i < self->file_count; i++) {
        all_spooled &= spool_file(self, outbox, self->files[i]);
        /* More files than the spool holds must not push each other out. */
        if (drained && outbox->added > outbox->limit / 2 && i + 1 < self->file_count) {
            drained = courier_drain(&courier);
            outbox->added = 0;
        }
    }
    drained &= courier_drain(&courier);
    if (!self->quiet && courier.delivered)
        complain("sent %zu %s to %s", courier.delivered,
                 courier.delivered == 1 ? "report" : "reports", sender->destination.shown);
    else if (!self->quiet && drained && !courier.refused && !self->file_count)
        complain("no report waits for %s", sender->destination.shown);
    return all_spooled && drained && !courier.refused;
}

int main(int argc, char **argv)
{
    CLEANUP(sender_deinit) struct sender sender = {0};
    CLEANUP(outbox_deinit) struct outbox outbox = {0};
    struct upload self = {.retry_for = 10, .timeout = 15};
    const struct delivery_options *options = &self.delivery;
    struct inquest_error error;

    if (!parse_arguments(&argp, argc, argv, 0, &self))
        return EXIT_FAILURE;
    /* A file size limit is then a failed write, as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);

    struct credentials credentials = {options->token_file, options->ca_file, options->client_cert,
                                      options->client_key};
    if (!outbox_init(&outbox, options->spool, options->url, options->spool_limit, &error))
        complain("%s", error.message);
    else if (!sender_init(&sender, options->url, &credentials, self.timeout, &error))
        complain("%s; nothing was sent%s%s", error.message, self.file_count ? "" : " from ",
                 self.file_count ? "" : outbox.folder);
    else if (upload(&self, &outbox, &sender))
        return EXIT_SUCCESS;
    return EXIT_FAILURE;
}
