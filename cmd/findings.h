/* What batch and run do with the crashes that they find: keep, group, compare, write and upload. */
#pragma once

#include "cmd/delivery.h"
#include "cmd/output.h"
#include "report/groups/tally.h"

#include <argp.h>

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
/* Writes every output, the table to `table_stream` unless told otherwise. Returns the summary. */
json_object *findings_finish(struct findings *findings, FILE *table_stream, bool *written);
void findings_deinit(struct findings *findings);
