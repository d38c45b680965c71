#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "cmd/upload/options.h"
#include "cmd/upload/spool_others.h"
#include "cmd/upload/spool_quota.h"
#include "cmd/upload/uploader.h"
#include "lib/base/path.h"
#include "report/json_read.h"

#include <string.h>

struct upload {
    struct upload_options options;
    unsigned retry_for, timeout;
    bool quiet, says_no_total, makes_room, is_repeated;
    char **files;
    int file_count;
};

enum { TO = 0x300, RETRY_FOR, TIMEOUT, MAKE_ROOM, NO_TOTAL, REPEATED };

static const struct argp_option option_list[] = {
    {"to", TO, "URL", 0, "The collector's URL, or a Sentry DSN (or set $" UPLOAD_URL_VARIABLE ")"},
    {"retry-for", RETRY_FOR, "SECONDS", 0,
     "Stop retrying once no report has been accepted for SECONDS (default: 10)"},
    {"timeout", TIMEOUT, "SECONDS", 0,
     "How long to wait for the collector to answer (default: 15)"},
    {"quiet", 'q', NULL, 0, "Print only errors"},
    {"make-room", MAKE_ROOM, NULL, OPTION_HIDDEN, "For a command that has filled the spool"},
    {"no-total", NO_TOTAL, NULL, OPTION_HIDDEN, "As --quiet, but with the progress bar"},
    {"repeated", REPEATED, NULL, OPTION_HIDDEN, "For a command that tries again by itself"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct upload *self = state->input;
    const char *url = getenv(UPLOAD_URL_VARIABLE);

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->options;
        break;
    case TO:
        upload_set_url(state, &self->options, value);
        break;
    case RETRY_FOR:
        self->retry_for = parse_number(state, "--retry-for", value, 0, 365 * 86400);
        break;
    case TIMEOUT:
        self->timeout = parse_number(state, "--timeout", value, 1, 3600);
        break;
    case MAKE_ROOM:
        self->makes_room = true;
        break;
    case NO_TOTAL:
        self->says_no_total = true;
        break;
    case REPEATED:
        self->is_repeated = true;
        break;
    case 'q':
        self->quiet = self->says_no_total = true;
        break;
    case ARGP_KEY_ARGS:
        self->files = state->argv + state->next;
        self->file_count = state->argc - state->next;
        break;
    case ARGP_KEY_END:
        if (!self->options.url && !url)
            argp_error(state, "name the collector with --to URL");
        else if (!self->options.url)
            upload_set_url(state, &self->options, url);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&upload_argp}, {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "--to URL [FILE...]",
    "Send JSON reports to a collector or to Sentry, along with any earlier reports that are still "
    "waiting for that URL. A FILE holds one report, an array of reports, or one report on each "
    "line. It may be compressed, or - for standard input.",
    children,
};

struct spooling {
    struct spool *spool;
    struct uploader *uploader;
    struct share_options share;
    size_t count;
    bool is_collector_down, has_dropped;
};

static bool spool_report(void *context, json_object *report, struct inquest_error *error)
{
    struct spooling *self = context;
    struct inquest_error loss;

    progress_show("Reading reports", PROGRESS_ITEMS, self->count++, PROGRESS_NO_TOTAL);
    if (!spool_add(self->spool, report, self->share, error))
        return false;
    if (!self->spool->is_over_limit)
        return true;
    self->is_collector_down = self->is_collector_down || !uploader_make_room(self->uploader);
    if (!spool_quota_enforce(self->spool, !self->is_collector_down, &loss)) {
        complain("%s", loss.message);
        self->has_dropped = true;
    }
    return true;
}

static bool spool_file(struct spooling *spooling, const char *path)
{
    struct inquest_error error;

    if (strcmp(path, "-") == 0 ? json_read_each_fd(STDIN_FILENO, spool_report, spooling, &error)
                               : json_read_each_file(path, spool_report, spooling, &error))
        return true;
    complain("%s: %s%s", path, error.message,
             error.kind == INQUEST_ERROR_NOT_A_CORE ? "; 'inquest analyze --json CORE' makes one"
                                                    : "");
    return false;
}

static void mention_other_urls(const struct spool *spool, const char *url)
{
    AUTO_FREE char *whole_spool = strndup(spool->folder, folder_length(spool->folder) - 1);
    other_folders others = whole_spool ? spool_others_list(whole_spool, url) : (other_folders){0};

    ARRAY_FOR_EACH (folder, &others)
        spool_other_complain(folder, "to send copies to this one, give their files as arguments");
    free(others.items);
}

static bool upload(const struct upload *self, struct spool *spool, struct connection *connection)
{
    struct retry_advice advice = upload_retry_advice(&self->options);
    struct uploader uploader = {
        spool, connection, self->retry_for,
        .advice = self->is_repeated ? "the next try is within about a minute" : advice.text};
    struct spooling spooling = {spool, &uploader, self->options.share};
    bool all_spooled = true;

    if (self->makes_room)
        return uploader_make_room(&uploader);
    if (!self->quiet)
        progress_enable();
    for (int i = 0; i < self->file_count; i++)
        all_spooled &= spool_file(&spooling, self->files[i]);

    bool drained = uploader_drain(&uploader);
    if (!self->says_no_total && uploader.sent)
        complain("sent %zu %s to %s", uploader.sent, uploader.sent == 1 ? "report" : "reports",
                 connection->destination.shown);
    else if (!self->says_no_total && drained && !uploader.refused && !self->file_count)
        complain("no report waits for %s", connection->destination.shown);
    if (!self->says_no_total && !self->file_count && !self->is_repeated)
        mention_other_urls(spool, self->options.url);
    return all_spooled && !spooling.has_dropped && drained && !uploader.refused;
}

int main(int argc, char **argv)
{
    CLEANUP(connection_deinit) struct connection connection = {0};
    CLEANUP(spool_deinit) struct spool spool = {0};
    struct upload self = {.retry_for = 10, .timeout = 15};
    const struct upload_options *options = &self.options;
    struct inquest_error error;

    if (!parse_arguments(&argp, argc, argv, 0, &self))
        return EXIT_FAILURE;

    if (!spool_init(&spool, options->spool_folder, options->url, options->spool_limit, &error))
        complain("%s", error.message);
    else if (!connection_init(&connection, options->url, &options->credentials, self.timeout,
                              &error))
        complain("%s; nothing was sent%s%s", error.message, self.file_count ? "" : " from ",
                 self.file_count ? "" : spool.folder);
    else if (upload(&self, &spool, &connection))
        return EXIT_SUCCESS;
    return EXIT_FAILURE;
}
