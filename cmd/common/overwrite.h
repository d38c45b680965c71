/* The rule for every command: an output replaces only an earlier output of inquest, and never a
 * file that the command reads or another of its outputs. docs/outputs.md has the table.
 *
 * Each check prints its reason when it refuses. A NULL path is no file, and "-" is a standard
 * stream. */
#pragma once

#include "cmd/common/file_kind.h"

#include <stdbool.h>
#include <stdint.h>

struct planned_output {
    const char *path;
    enum file_kind kind;
};

/* Goes by the kind of file that is at the path now. */
bool output_is_allowed(struct planned_output output);

/* A number that changes when the file is written. It is 0 if there is nothing in it to lose. */
uint64_t output_version(const char *path);
/* Refuses a file that has been written since it had that version. */
bool output_is_unchanged(const char *path, uint64_t version);

/* Refuses an output that is the input under any name. In an input that is a folder, it refuses to
 * replace anything but an earlier output. */
bool output_check_input(struct planned_output output, const char *input);

/* For a word of run's command, which may name a file, also as --option=FILE. */
bool output_check_command_word(struct planned_output output, const char *word);

/* Refuses two paths that lead to one file, whether or not it exists yet. */
bool outputs_differ(const char *first, const char *second);
