#include "cmd/upload/options.h"

#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/isolate/helper_program.h"
#include "cmd/upload/spool_quota.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { SPOOL = 0x200, SPOOL_LIMIT, WITH_ARGUMENTS, TOKEN_FILE, CA_FILE, CLIENT_CERT, CLIENT_KEY };
enum { SECONDS_BETWEEN_FAILED_UPLOADS = 10 };

static const struct argp_option option_list[] = {
    {"spool", SPOOL, "DIR", 0,
     "Where reports wait until the collector takes them (~/.local/state/inquest/spool)"},
    {"spool-limit", SPOOL_LIMIT, "MIB", 0, "How much may wait for one collector (512)"},
    {"with-arguments", WITH_ARGUMENTS, NULL, 0, "Upload the command line too; it can hold secrets"},
    {"token-file", TOKEN_FILE, "FILE", 0, "The collector's submit token ($INQUEST_TOKEN)"},
    {"ca-file", CA_FILE, "FILE", 0, "Trust this certificate authority, in PEM"},
    {"client-cert", CLIENT_CERT, "FILE", 0, "Show the collector this certificate, in PEM"},
    {"client-key", CLIENT_KEY, "FILE", 0, "Its key, if that is not in the same file"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct upload_options *options = state->input;

    switch (key) {
    case SPOOL:
        options->spool_folder = value;
        break;
    case SPOOL_LIMIT:
        options->spool_limit = parse_number(state, "--spool-limit", value, 1, 1 << 20);
        break;
    case WITH_ARGUMENTS:
        options->with_arguments = true;
        break;
    case TOKEN_FILE:
        options->token_file = value;
        break;
    case CA_FILE:
        options->ca_file = value;
        break;
    case CLIENT_CERT:
        options->client_cert = value;
        break;
    case CLIENT_KEY:
        options->client_key = value;
        break;
    case ARGP_KEY_END:
        if (options->client_key && !options->client_cert)
            argp_error(state, "--client-key needs --client-cert");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp upload_argp = {option_list, parse_option};

void upload_set_url(struct argp_state *state, struct upload_options *options, const char *url)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        argp_error(state, "the upload URL must start with http:// or https://");
    else if (!strcspn(strstr(url, "//") + 2, ":/?#"))
        argp_error(state, "the upload URL names no host");
    options->url = url;
    options->has_lost_reports =
        mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (options->has_lost_reports == MAP_FAILED)
        argp_failure(state, EXIT_FAILURE, errno, "cannot upload");
}

/* With up to two more arguments. Returns its wait status, or -1 if it could not be started. */
static int run_uploader(const struct upload_options *options, const char *const *more)
{
    const char *const passed_on[][2] = {
        {"--spool", options->spool_folder},    {"--token-file", options->token_file},
        {"--ca-file", options->ca_file},       {"--client-cert", options->client_cert},
        {"--client-key", options->client_key},
    };
    const char *argv[5 + 2 * LENGTH(passed_on)] = {"inquest upload", "--retry-for=2"};
    size_t count = 2;
    int status = -1;

    while (*more)
        argv[count++] = *more++;
    for (size_t i = 0; i < LENGTH(passed_on); i++)
        if (passed_on[i][1]) {
            argv[count++] = passed_on[i][0];
            argv[count++] = passed_on[i][1];
        }
    setenv(UPLOAD_URL_VARIABLE, options->url, true);
    pid_t uploader = helper_spawn("upload", (char *const *)argv, STDERR_FILENO);
    if (uploader > 0)
        TEMP_FAILURE_RETRY(waitpid(uploader, &status, 0));
    return status;
}

/* False if the collector is taking no reports. One that is down is not waited for at each report.
 */
static bool send_some(const struct upload_options *options)
{
    static double next_try;

    if (options->only_spools || clock_seconds() < next_try)
        return false;
    if (run_uploader(options, (const char *[]){"--make-room", NULL}) == 0)
        return true;
    next_try = clock_seconds() + SECONDS_BETWEEN_FAILED_UPLOADS;
    return false;
}

bool upload_add_to_spool(const struct upload_options *options, json_object *report,
                         struct inquest_error *error)
{
    CLEANUP(spool_deinit) struct spool spool;

    return spool_init(&spool, options->spool_folder, options->url, options->spool_limit, error) &&
           spool_add(&spool, report, options->with_arguments, error) &&
           (!spool.is_over_limit || quota_enforce(&spool, send_some(options), error));
}

bool upload_spool_report(const struct upload_options *options, json_object *report)
{
    struct inquest_error error;

    if (upload_add_to_spool(options, report, &error))
        return true;
    complain("not every report will be uploaded: %s", error.message);
    *options->has_lost_reports = true;
    return error.kind == INQUEST_ERROR_LIMIT;
}

void upload_run_uploader(const struct upload_options *options)
{
    run_uploader(options, (const char *[]){NULL});
}

bool upload_flush(const struct upload_options *options)
{
    /* The reports are safe, so someone who is waiting need not wait long. */
    if (run_uploader(options, (const char *[]){"--quiet", "--timeout=5", NULL}) < 0)
        complain("what is not sent waits in the spool; 'inquest upload --to URL' sends it");
    return !*options->has_lost_reports;
}

bool upload_report(const struct upload_options *options, json_object *report)
{
    return upload_spool_report(options, report) && upload_flush(options);
}
