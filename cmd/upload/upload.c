#include "cmd/upload/upload.h"

#include "cmd/common/messages.h"
#include "cmd/isolate/helper_program.h"
#include "cmd/upload/options.h"
#include "cmd/upload/spool_cores.h"
#include "cmd/upload/spool_quota.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <sys/wait.h>

enum { SECONDS_BETWEEN_FAILED_UPLOADS = 10 };

/* `more` holds up to two arguments. Returns the wait status, or -1 if it could not be started. */
static int run_uploader(const struct upload_options *options, const char *const *more)
{
    const char *const passed_on[][2] = {
        {"--spool", options->spool_folder},
        {"--token-file", options->credentials.token_file},
        {"--ca-file", options->credentials.ca_file},
        {"--client-cert", options->credentials.client_cert},
        {"--client-key", options->credentials.client_key},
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

/* False if the server is taking no reports. After a failure, it is left alone for a while. */
static bool send_to_make_room(const struct upload_options *options)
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

    if (!spool_init(&spool, options->spool_folder, options->url, options->spool_limit, error))
        return false;
    if (options->core)
        complain_unless(spool_add_core(&spool, report, options->core, error), error);
    return spool_add(&spool, report, options->share, error) &&
           (!spool.is_over_limit || spool_quota_enforce(&spool, send_to_make_room(options), error));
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
    run_uploader(options, (const char *[]){"--repeated", NULL});
}

bool upload_flush(const struct upload_options *options)
{
    /* The reports are safe in the spool, so a short time-out spares the user a wait. */
    if (run_uploader(options, (const char *[]){"--no-total", "--timeout=5", NULL}) < 0)
        complain("what is not sent waits in the spool; %s", upload_retry_advice(options).text);
    return !*options->has_lost_reports;
}

bool upload_report(const struct upload_options *options, json_object *report)
{
    return upload_spool_report(options, report) && upload_flush(options);
}
