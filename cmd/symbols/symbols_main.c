/* `inquest symbols`: sends the collector each binary and debug file that adds to what it has. */
#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "cmd/isolate/helper_program.h"
#include "cmd/symbols/scan.h"
#include "cmd/upload/connection.h"
#include "cmd/upload/options.h"
#include "cmd/upload/protocol.h"
#include "lib/base/clock.h"
#include "report/render/terminal.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct symbols {
    const char *url;
    struct credentials credentials;
    unsigned retry_for, timeout;
    bool quiet;
    char **scan_argv; /* the paths, after a word that stands for the scanner's name */

    struct connection connection;
    json_object *seen;        /* by build-id: what the collector is known to have */
    json_object *supplements; /* by build-id: a file that needs that dwz file */
    size_t sent, skipped, failed;
    bool has_given_up;
};

enum { TO = 0x300, RETRY_FOR, TIMEOUT, TOKEN_FILE };

static const struct argp_option option_list[] = {
    {"to", TO, "URL", 0, "The collector's URL (or set $" UPLOAD_URL_VARIABLE ")"},
    {"token-file", TOKEN_FILE, "FILE", 0,
     "Read the collector's symbols token from FILE, or its submit token if it has no other (or set "
     "$" TOKEN_VARIABLE ")"},
    {"retry-for", RETRY_FOR, "SECONDS", 0,
     "Stop retrying once no file has been accepted for SECONDS (default: 10)"},
    {"timeout", TIMEOUT, "SECONDS", 0,
     "How long to wait for the collector to answer (default: 15)"},
    {"quiet", 'q', NULL, 0, "Print only errors"},
    {0},
};

static void finish_options(struct symbols *self, struct argp_state *state)
{
    self->url = self->url ?: getenv(UPLOAD_URL_VARIABLE);
    if (!self->url)
        argp_error(state, "name the collector with --to URL");
    else if (upload_url_problem(self->url))
        argp_error(state, "the collector's URL %s", upload_url_problem(self->url));
    else if (!self->scan_argv)
        argp_error(state, "name the files, folders, archives or packages to send");
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct symbols *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->credentials;
        break;
    case TO:
        self->url = value;
        break;
    case TOKEN_FILE:
        self->credentials.token_file = value;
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
        self->scan_argv = state->argv + state->next - 1;
        break;
    case ARGP_KEY_END:
        finish_options(self, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&credentials_argp}, {0}};

static const struct argp argp = {
    option_list, parse_option, "--to URL PATH...",
    "Send a build's binaries and debug files to a collector, which uses them to add names to the "
    "reports of stripped programs. A PATH is a file, a folder, an archive or a package. Files that "
    "the collector already has are skipped.",
    children};

/* Asks what the collector has of a build, or with an `fd` sends it a file. Returns the answer. */
static json_object *exchange(struct symbols *self, const char *id, int fd,
                             struct inquest_error *error)
{
    double deadline = clock_seconds() + self->retry_for;
    char path[sizeof SYMBOLS_PATH + sizeof(build_id_string)];
    struct attempt attempt;

    snprintf(path, sizeof path, SYMBOLS_PATH "%s", id);
    for (unsigned pause = 1;; pause = MIN(2 * pause, 30)) {
        attempt = connection_exchange(&self->connection, path, id, fd);
        if (attempt.outcome != OUTCOME_TRY_AGAIN || clock_seconds() + pause > deadline)
            break;
        sleep(pause);
    }

    AUTO_JSON json_object *answer = json_tokener_parse(self->connection.response);
    *error = attempt.error;
    if (attempt.outcome == OUTCOME_SENT && json_get(answer, "has")) {
        json_object_object_add(self->seen, id, json_object_get(json_get(answer, "has")));
        return json_object_get(answer);
    }
    if (attempt.outcome == OUTCOME_SENT)
        snprintf(error->message, sizeof error->message, "the answer is not a collector's");
    self->has_given_up = attempt.outcome != OUTCOME_REFUSED;
    return NULL;
}

static unsigned known_contents(const struct symbols *self, const char *id)
{
    return build_contents_from_json(json_get(self->seen, id));
}

static bool fetch_known_contents(struct symbols *self, const char *id, struct inquest_error *error)
{
    AUTO_JSON json_object *answer =
        json_object_get(json_get(self->seen, id)) ?: exchange(self, id, -1, error);

    return answer;
}

static void print_sent(const struct scanned_file *scanned)
{
    struct terminal terminal = terminal_for(stdout);
    unsigned contents = scanned->file.contents;
    const char *names = contents & HAS_DWARF ? "DWARF" : contents & HAS_SYMBOLS ? "symbols" : "";

    progress_clear();
    terminal_print(&terminal, STYLE_PLAIN, "%s  %s (%s%s%s)", scanned->file.id, scanned->path,
                   contents & HAS_CODE ? "code" : "", contents & HAS_CODE && *names ? ", " : "",
                   names);
    terminal_newline(&terminal);
    fflush(stdout);
}

static bool send_if_needed(struct symbols *self, const struct scanned_file *scanned, int fd,
                           struct inquest_error *error)
{
    const struct build_file *file = &scanned->file;

    if (*file->supplement)
        json_object_object_add(self->supplements, file->supplement, json_text(scanned->path));
    if (!fetch_known_contents(self, file->id, error))
        return false;
    if (!(file->contents & ~known_contents(self, file->id))) {
        self->skipped++;
        return true;
    }

    AUTO_JSON json_object *answer = exchange(self, file->id, fd, error);
    self->sent += answer != NULL;
    if (answer && !self->quiet)
        print_sent(scanned);
    return answer;
}

/* The scanner can be silent for long, in a large archive. */
static bool receive_next(const struct symbols *self, int scanner, struct scanned_file *scanned,
                         int *fd)
{
    static const double seconds_between_looks = 0.2;

    do
        progress_show("Files checked", PROGRESS_ITEMS, self->sent + self->skipped + self->failed,
                      PROGRESS_NO_TOTAL);
    while (!helper_await_output(scanner, clock_seconds() + seconds_between_looks));
    return scan_receive(scanner, scanned, fd);
}

static void send_each(struct symbols *self, int scanner)
{
    struct scanned_file scanned;
    struct inquest_error error;

    for (int received; !self->has_given_up && receive_next(self, scanner, &scanned, &received);) {
        AUTO_CLOSE int fd = received;
        if (scanned.error.kind) {
            complain("%s %s", scanned.path, scanned.error.message);
            self->failed += scanned.error.kind != INQUEST_ERROR_UNSUPPORTED;
        } else if (!send_if_needed(self, &scanned, fd, &error)) {
            complain("%s was not sent: %s", scanned.path, error.message);
            self->failed++;
        }
        scan_acknowledge(scanner);
    }
    progress_clear();
}

static void check_supplements(struct symbols *self)
{
    struct inquest_error error;

    json_object_object_foreach (self->supplements, id, owner) {
        if (self->has_given_up ||
            (fetch_known_contents(self, id, &error) && known_contents(self, id)))
            continue;
        complain("%s needs the dwz file with build-id %s, which the collector lacks; send it too",
                 json_object_get_string(owner), id);
    }
}

static bool scan_and_send(struct symbols *self)
{
    int ends[2], status = 0;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        complain("cannot look for files: %m");
        return false;
    }
    pid_t scanner = helper_spawn("scan", self->scan_argv, ends[1]);
    close(ends[1]);
    send_each(self, ends[0]);
    close(ends[0]);
    if (scanner < 0)
        return false;
    TEMP_FAILURE_RETRY(waitpid(scanner, &status, 0));
    if (self->has_given_up || status)
        complain("%s, so any further files were not sent",
                 self->has_given_up ? "the collector takes no files" : "the search for files died");
    check_supplements(self);
    if (!self->sent && !self->skipped && !self->failed)
        complain("no binary or debug file with a build-id was found");
    else if (!self->quiet && !self->has_given_up)
        complain("sent %zu %s; the collector had %zu already", self->sent,
                 self->sent == 1 ? "file" : "files", self->skipped);
    return !status && !self->failed && self->sent + self->skipped;
}

int main(int argc, char **argv)
{
    static struct symbols self = {.retry_for = 10, .timeout = 15};
    AUTO_JSON json_object *seen = self.seen = json_object_new_object(),
                          *supplements = self.supplements = json_object_new_object();
    struct inquest_error error;

    if (!parse_arguments(&argp, argc, argv, 0, &self))
        return EXIT_FAILURE;
    if (!self.quiet)
        progress_enable();

    bool is_done = complain_unless(connection_init(&self.connection, self.url, &self.credentials,
                                                   self.timeout, &error),
                                   &error) &&
                   scan_and_send(&self);
    connection_deinit(&self.connection);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
