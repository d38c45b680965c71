#include "cmd/delivery.h"

#include "cmd/host/helper.h"
#include "report/terminal.h"
#include "report/upload/outbox.h"

#include <strings.h>
#include <sys/wait.h>

enum { SPOOL = 0x200, WITH_ARGUMENTS };

static const struct argp_option option_list[] = {
    {"spool", SPOOL, "DIR", 0,
     "Where reports wait until the collector takes them (~/.local/state/inquest/spool)"},
    {"with-arguments", WITH_ARGUMENTS, NULL, 0, "Upload the command line too; it can hold secrets"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct delivery_options *options = state->input;

    if (key == SPOOL)
        options->spool = value;
    else if (key == WITH_ARGUMENTS)
        options->with_arguments = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp delivery_argp = {option_list, parse_option};

void delivery_set_url(struct argp_state *state, struct delivery_options *options, const char *url)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        argp_error(state, "the upload URL must start with http:// or https://");
    options->url = url;
}

bool delivery_spool(const struct delivery_options *options, json_object *report)
{
    CLEANUP(outbox_deinit) struct outbox outbox;
    struct inquest_error error;

    if (outbox_init(&outbox, options->spool, options->url, &error) &&
        outbox_add(&outbox, report, options->with_arguments, &error))
        return true;
    complain("the report was not uploaded: %s", error.message);
    return false;
}

void delivery_flush(const struct delivery_options *options)
{
    char *argv[] = {"inquest upload", options->spool ? "--spool" : NULL, (char *)options->spool,
                    NULL};

    setenv(UPLOAD_URL_VARIABLE, options->url, true);
    pid_t uploader = helper_spawn("upload", argv, STDERR_FILENO);
    if (uploader > 0)
        waitpid(uploader, NULL, 0);
    else
        complain("what is not sent waits in the spool; 'inquest upload --to URL' sends it");
}

bool deliver(const struct delivery_options *options, json_object *report)
{
    if (!delivery_spool(options, report))
        return false;
    delivery_flush(options);
    return true;
}
