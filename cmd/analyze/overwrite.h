/* The rule for every command: an output replaces plain text or an earlier output of its own kind,
 * and never a file that the command reads or another of its outputs.
 *
 * Each check says itself why it refuses. A NULL path is no file, and "-" is a standard stream. */
#pragma once

#include "cmd/analyze/analysis.h"
#include "cmd/common/file_kind.h"
#include "cmd/upload/options.h"

struct planned_output {
    const char *path;
    enum file_kind kind;
};

/* Looks at what is there now, and at the files that the options name. `delivery` is optional. */
bool output_is_allowed(struct planned_output output, const struct analysis *analysis,
                       const struct upload_options *upload);

/* Refuses an output that is the input under any name. In an input that is a folder, it refuses to
 * replace anything but an earlier output. */
bool output_spares_input(struct planned_output output, const char *input);

/* For a word that may name an input, such as an argument of run's command. */
bool output_spares_possible_input(struct planned_output output, const char *word);

/* Whether or not the files exist yet. */
bool outputs_differ(const char *first, const char *second);
