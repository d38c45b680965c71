#include "cmd/upload/options.h"

#include "cmd/common/arguments.h"
#include "cmd/isolate/shared_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { SPOOL = 0x200, SPOOL_LIMIT, LABEL, WITH_ARGUMENTS, WITH_VALUES, TOKEN_FILE };

static const struct argp_option option_list[] = {
    {"label", LABEL, "KEY=VALUE", 0,
     "Add a label to each report, such as environment=ci. The label release=NAME sets the "
     "program's version. May be repeated"},
    {"spool", SPOOL, "DIR", 0,
     "Where reports wait until the collector takes them (default: ~/.local/state/inquest/spool)"},
    {"spool-limit", SPOOL_LIMIT, "MIB", 0,
     "How many MiB of reports may wait for one collector (default: 512)"},
    {"with-arguments", WITH_ARGUMENTS, NULL, 0,
     "Also upload the command line, which can hold secrets"},
    {"with-values", WITH_VALUES, NULL, 0,
     "Also upload the values from --values, which can hold secrets"},
    {"token-file", TOKEN_FILE, "FILE", 0,
     "Read the collector's submit token from FILE (or set $INQUEST_TOKEN)"},
    {0},
};

static const char *add_label(struct upload_options *options, const char *pair)
{
    AUTO_JSON json_object *labels = json_object_new_object();
    const char *problem =
        labels_add_list(labels, options->share.labels, "\n") ?: labels_add(labels, pair);

    labels_format(labels, "\n", &options->labels);
    options->share.labels = options->labels.text;
    return problem;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct upload_options *options = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->credentials;
        break;
    case LABEL: {
        const char *problem = add_label(options, value);
        if (problem)
            argp_error(state, "--label '%s' %s", value, problem);
        break;
    }
    case SPOOL:
        options->spool_folder = value;
        break;
    case SPOOL_LIMIT:
        options->spool_limit = parse_number(state, "--spool-limit", value, 1, 1 << 20);
        break;
    case WITH_ARGUMENTS:
        options->share.with_arguments = true;
        break;
    case WITH_VALUES:
        options->share.with_values = true;
        break;
    case TOKEN_FILE:
        options->credentials.token_file = value;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&credentials_argp}, {0}};
const struct argp upload_argp = {option_list, parse_option, .children = children};

struct retry_advice upload_retry_advice(const struct upload_options *options)
{
    const char *spool = options->spool_folder;
    struct retry_advice advice;

    snprintf(advice.text, sizeof advice.text, "to try again, run: inquest upload --to URL%s%s",
             spool ? " --spool " : "", spool ? shell_word(spool).text : "");
    return advice;
}

const char *upload_url_problem(const char *url)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return "must start with http:// or https://";
    return strcspn(strstr(url, "//") + 2, ":/?#") ? NULL : "names no host";
}

void upload_set_url(struct argp_state *state, struct upload_options *options, const char *url)
{
    const char *problem = upload_url_problem(url);

    if (problem)
        argp_error(state, "the upload URL %s", problem);
    options->url = url;
    options->has_lost_reports = shared_allocate(sizeof(bool));
    if (!options->has_lost_reports)
        argp_failure(state, EXIT_FAILURE, errno, "cannot upload");
}
