/* The hook's configuration file. docs/man/inquest.conf.5 describes it. */
#pragma once

#include "report/variables.h"

#include <stdio.h>

#define DEFAULT_CONFIG_PATH "/etc/inquest/inquest.conf"

/* The longest line that libinih reads, with its final zero. */
enum { CONFIG_LINE_SIZE = 200 };
/* The most that `analyses` may be. */
enum { MAX_ANALYSES = 32 };

typedef char config_text[CONFIG_LINE_SIZE]; /* empty if not set */

struct config {
    config_text url, token_file, ca_file, client_cert, client_key, search, rules, labels;
    config_text runtime_folder;
    enum values_scope values;
    bool with_arguments, with_values, send_cores;
    unsigned reports_per_hour, count_seconds;
    unsigned spool_mib, reports_mib, cores_mib, index_mib;
    unsigned analyses, analysis_seconds, analysis_mib;
};

/* A `path` of NULL is the default file, which need not exist. On failure the error names the first
 * wrong line, and `config` has the defaults and what the other lines set. */
bool config_read(struct config *config, const char *path, struct inquest_error *error);

/* Every setting, in the file's own syntax. */
void config_write(const struct config *config, FILE *out);
