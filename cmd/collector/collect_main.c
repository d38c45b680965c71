#include "cmd/collector/bugs/webhook.h"
#include "cmd/collector/http/address.h"
#include "cmd/collector/http/server.h"
#include "cmd/collector/secrets.h"
#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/rules_option.h"
#include "cmd/common/state_folder.h"
#include "cmd/upload/options.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_ADDRESS "127.0.0.1:8749"

enum { EXPIRY_SECONDS = 600 };

struct collect {
    const char *listen, *data, *public_url;
    struct secrets secrets;
    struct names names;
    struct address address;
    struct retention retention;
    struct rules rules;
    struct server_options server;
    unsigned max_report; /* in MiB */
    bool lets_anyone_read;
};

enum {
    LISTEN = 0x300,
    DATA,
    KEEP_DAYS,
    KEEP_PER_GROUP,
    MAX_REPORT,
    TIMEOUT,
    LET_ANYONE_READ,
    SUBMIT_TOKEN_FILE,
    READ_TOKEN_FILE,
    ADMIN_TOKEN_FILE,
    SYMBOLS_TOKEN_FILE,
    WEBHOOK,
    PUBLIC_URL,
    TLS_CERT,
    TLS_KEY,
};

static const struct argp_option option_list[] = {
    {"listen", LISTEN, "ADDR:PORT", 0,
     "Where to listen (default: " DEFAULT_ADDRESS "). Port 0 picks a free port"},
    {"data", DATA, "DIR", 0,
     "Where to keep the database (default: ~/.local/state/inquest/collector)"},
    {"let-anyone-read", LET_ANYONE_READ, NULL, 0,
     "If no tokens are set, show reports to every user of this host"},
    {"webhook", WEBHOOK, "URL", 0,
     "Post each new or regressed bug to URL, such as a Slack webhook (or set $" WEBHOOK_VARIABLE
     ")"},
    {"public-url", PUBLIC_URL, "URL", 0,
     "This collector's address, for the links in the webhook's posts"},
    {.doc = "Limits:"},
    {"keep-days", KEEP_DAYS, "N", 0, "Remove reports after N days (default: 90); 0 keeps them"},
    {"keep-per-group", KEEP_PER_GROUP, "N", 0,
     "Keep each group's N newest reports (default: 10000); 0 keeps all"},
    {"max-report", MAX_REPORT, "MIB", 0,
     "Refuse a report larger than this, compressed or not (default: 128)"},
    {"timeout", TIMEOUT, "SECONDS", 0, "How long to wait for a slow client (default: 15)"},
    {.doc = "Serving other hosts (needs both a submit token and a read token):"},
    {"submit-token-file", SUBMIT_TOKEN_FILE, "FILE", 0,
     "Uploads must have the token in FILE (or set $" SUBMIT_TOKEN_VARIABLE ")"},
    {"read-token-file", READ_TOKEN_FILE, "FILE", 0,
     "Readers of the pages and the API must have this token (or set $" READ_TOKEN_VARIABLE ")"},
    {"admin-token-file", ADMIN_TOKEN_FILE, "FILE", 0,
     "Changes and deletions must have this token (or set $" ADMIN_TOKEN_VARIABLE ")"},
    {"symbols-token-file", SYMBOLS_TOKEN_FILE, "FILE", 0,
     "'inquest symbols' must have this token, instead of the submit token (or set "
     "$" SYMBOLS_TOKEN_VARIABLE ")"},
    {"tls-cert", TLS_CERT, "FILE", 0, "Serve HTTPS, with the certificate chain in this PEM file"},
    {"tls-key", TLS_KEY, "FILE", 0, "The certificate's key"},
    {0},
};

static void finish_options(struct collect *self, struct argp_state *state)
{
    struct inquest_error error;

    if (!address_parse(&self->address, self->listen, &error))
        argp_error(state, "%s", error.message);
    if (!self->server.tls_cert != !self->server.tls_key && !getenv("CREDENTIALS_DIRECTORY"))
        argp_error(state, "--tls-cert and --tls-key go together");
}

static const char *checked_url(struct argp_state *state, const char *option, const char *url)
{
    if (upload_url_problem(url))
        argp_error(state, "the URL of %s %s", option, upload_url_problem(url));
    return url;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct collect *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->rules;
        state->child_inputs[1] = &self->names;
        break;
    case LISTEN:
        self->listen = value;
        break;
    case DATA:
        self->data = value;
        break;
    case LET_ANYONE_READ:
        self->lets_anyone_read = true;
        break;
    case KEEP_DAYS:
        self->retention.days = parse_number(state, "--keep-days", value, 0, 36500);
        break;
    case KEEP_PER_GROUP:
        self->retention.per_group = parse_number(state, "--keep-per-group", value, 0, 1000000000);
        break;
    case MAX_REPORT:
        self->max_report = parse_number(state, "--max-report", value, 1, 512);
        break;
    case TIMEOUT:
        self->server.timeout = parse_number(state, "--timeout", value, 1, 3600);
        break;
    case SUBMIT_TOKEN_FILE:
        self->secrets.submit_token_file = value;
        break;
    case READ_TOKEN_FILE:
        self->secrets.read_token_file = value;
        break;
    case ADMIN_TOKEN_FILE:
        self->secrets.admin_token_file = value;
        break;
    case SYMBOLS_TOKEN_FILE:
        self->secrets.symbols_token_file = value;
        break;
    case WEBHOOK:
        self->secrets.webhook = checked_url(state, "--webhook", value);
        break;
    case PUBLIC_URL:
        self->public_url = checked_url(state, "--public-url", value);
        break;
    case TLS_CERT:
        self->server.tls_cert = value;
        break;
    case TLS_KEY:
        self->server.tls_key = value;
        break;
    case ARGP_KEY_END:
        finish_options(self, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {
    {&rules_argp}, {&names_argp, 0, "Adding names to the reports of stripped programs:", 3}, {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    NULL,
    "Receive crash reports, group them by bug, and show them in a browser and as JSON.",
    children,
};

/* Reports are regrouped or removed a few at a time, so that new ones are not kept waiting. */
static void maintain_until_stopped(struct server *server, const sigset_t *stopping)
{
    struct database_writer *writer = &server->collector->writer;
    double next_expiry = 0;
    bool has_more = false, is_stuck = false;

    do {
        watchdog_sweep(&server->watchdog);
        if (!has_more)
            database_reader_catch_up(&server->collector->reader);
        if (has_more || clock_seconds() > next_expiry || (writer->is_regrouping && !is_stuck)) {
            has_more = database_writer_maintain(writer);
            is_stuck = !has_more && writer->is_regrouping;
            next_expiry = clock_seconds() + EXPIRY_SECONDS;
        }
    } while (sigtimedwait(stopping, NULL, &(struct timespec){!has_more, 10 * 1000 * 1000}) < 0);
}

/* With no slash at its end. */
static char *public_address(const struct collect *self)
{
    struct address_text own = address_format(&self->address);
    char host[HOST_NAME_MAX + 1] = "", *url;

    if (self->public_url)
        return strndup(self->public_url,
                       strlen(self->public_url) - (strchr(self->public_url, '\0')[-1] == '/'));
    if (text_starts_with(own.text, "0.0.0.0:") || text_starts_with(own.text, "[::]:"))
        gethostname(host, sizeof host - 1);
    return asprintf(&url, "%s://%s%s", self->server.tls_cert ? "https" : "http", host,
                    *host ? strrchr(own.text, ':') : own.text) < 0
               ? NULL
               : url;
}

static bool serve(struct collect *self, struct collector *collector, const char *folder,
                  int listener, struct inquest_error *error)
{
    AUTO_FREE char *address = public_address(self);
    CLEANUP(webhook_stop) struct webhook webhook = {0};
    CLEANUP(server_stop) struct server server = {0};
    sigset_t stopping;

    /* Before there are threads, which inherit the mask. */
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stopping, NULL);
    if (!names_start(&self->names, folder, &collector->writer, error) ||
        !webhook_start(&webhook, collector, self->secrets.webhook, address ?: "", error) ||
        !server_start(&server, collector, listener, &self->server, error))
        return false;
    if (!self->server.tls_cert && !address_is_loopback(&self->address))
        complain("without --tls-cert, tokens and reports cross the network in the clear");
    printf("Collecting at %s://%s\n", self->server.tls_cert ? "https" : "http",
           address_format(&self->address).text);
    fflush(stdout);
    maintain_until_stopped(&server, &stopping);
    return true;
}

static bool collect(struct collect *self, struct inquest_error *error)
{
    struct collector collector = {.names = &self->names,
                                  .max_report = (size_t)self->max_report << 20,
                                  .lets_anyone_read = self->lets_anyone_read};
    AUTO_FREE char *own_folder = state_folder("collector");
    const char *folder = self->data ? self->data : own_folder;

    if (!folder)
        return error_set(error, INQUEST_ERROR_SYSTEM, "HOME is not set; name a folder with --data");
    if (!secrets_read(&self->secrets, &collector, &self->server,
                      !address_is_loopback(&self->address), error))
        return false;

    AUTO_CLOSE int listener = address_listen(&self->address, error);
    if (listener < 0)
        return false;
    bool served =
        database_writer_open(&collector.writer, folder, self->retention, &self->rules, error) &&
        database_reader_open(&collector.reader, folder, error) &&
        serve(self, &collector, folder, take_fd(&listener), error);
    names_stop(&self->names);
    database_reader_close(&collector.reader);
    database_writer_close(&collector.writer);
    return served;
}

int main(int argc, char **argv)
{
    static struct collect self = {.listen = DEFAULT_ADDRESS,
                                  .retention = {.days = 90, .per_group = 10000},
                                  .server = {.timeout = 15},
                                  .max_report = 128};
    struct inquest_error error;

    if (!parse_arguments(&argp, argc, argv, 0, &self))
        return EXIT_FAILURE;
    umask(0077);
    signal(SIGPIPE, SIG_IGN);
    /* Left alone, glibc would raise these after one large report and then keep the memory. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    /* A report is thousands of small blocks, all freed at once: fast bins only put off that work.
     */
    mallopt(M_MXFAST, 0);
    if (collect(&self, &error))
        return EXIT_SUCCESS;
    complain("%s", error.message);
    return EXIT_FAILURE;
}
