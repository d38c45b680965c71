/* What batch and run do with the crashes that they find: keep, group, compare, write and upload. */
#pragma once

#include "cmd/delivery.h"
#include "cmd/output.h"
#include "report/groups/tally.h"

#include <argp.h>
#include <time.h>

struct findings {
    struct output_options output;
    const char *junit, *markdown, *html, *baseline_path, *out_folder;
    struct delivery_options delivery;
    json_object *baseline;
    struct tally tally;
};

/* Its input is a zeroed struct findings. */
extern const struct argp findings_argp;

/* These say what went wrong themselves. */
bool findings_start(struct findings *findings);
/* Not for run, whose command may yet make the outputs' folders. */
bool findings_can_write(const struct findings *findings);
/* Stores a report under --out, as coming from a file last changed at `changed`, and spools it. The
 * report may lose its command line. */
bool findings_keep(const struct findings *findings, json_object *report, const char *path,
                   const struct timespec *changed);
/* Writes every output, the table to `table_stream` unless told otherwise. Returns the summary. */
json_object *findings_finish(struct findings *findings, FILE *table_stream, bool *written);
void findings_deinit(struct findings *findings);

/* The report that an earlier run kept for this very version of a file, or NULL. */
json_object *findings_recall(const struct findings *findings, const char *path,
                             const struct timespec *changed);
