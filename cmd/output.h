/* Where a command's result goes: standard output, or a file that appears whole. */
#pragma once

#include "report/whole_file.h"

#include <argp.h>

struct output_options {
    const char *path; /* NULL for standard output */
    bool json;
};

/* -o and --json. Its input is a zeroed struct output_options. */
extern const struct argp output_argp;

struct output {
    FILE *stream;
    const char *path; /* NULL for standard output */
    struct whole_file file;
};

/* These say what went wrong themselves. A `path` of NULL or "-" is standard output. */
bool output_open(struct output *output, const char *path, enum file_access access);
bool output_commit(struct output *output);
void output_deinit(struct output *output);

/* Refuses an output that is the input under any name. */
bool output_spares(const char *path, const char *input);
/* Refuses to put text in place of a core or a program, as `--html *.core` would. */
bool output_spares_binaries(const char *path);
bool output_is_writable(const char *path);
