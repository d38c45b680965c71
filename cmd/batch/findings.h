/* What batch and run do with the crashes that they find: keep, group, compare, write and upload. */
#pragma once

#include "cmd/common/output.h"
#include "cmd/upload/options.h"
#include "report/groups/baseline_file.h"
#include "report/rules.h"
#include "report/variables.h"

#include <argp.h>

enum { OUTPUT_COUNT = 5 }; /* the table or JSON, JUnit, Markdown, HTML and a baseline */

struct findings {
    struct output_options output;
    const char *junit, *markdown, *html, *baseline_path, *new_baseline_path, *out_folder;
    struct upload_options upload;
    enum values_scope values;
    bool runs_a_command; /* which keeps standard output, so the table goes to standard error */
    bool is_shard;
    bool has_output_versions;
    uint64_t
        output_versions[OUTPUT_COUNT]; /* at the first check; a later check refuses any change */
    struct baseline baseline;
    struct baseline replaced; /* what is at `new_baseline_path`, unless that is `baseline_path` */
    bool has_started;
    struct tally tally;
};

/* Its input is a zeroed struct findings. */
extern const struct argp findings_argp;

/* Each of these prints its own error. */
bool findings_check_outputs(struct findings *findings, char *const *operands);
bool findings_start(struct findings *findings, const struct rules *rules);
/* Not for run, whose command may yet make the outputs' folders. */
bool findings_can_write(const struct findings *findings);
/* Writes every output, and returns the summary. */
json_object *findings_finish(struct findings *findings, bool *written);
void findings_deinit(struct findings *findings);

/* Is it an output, a file that a standard stream goes to, or the baseline? */
bool findings_writes(const struct findings *findings, const struct stat *file);
