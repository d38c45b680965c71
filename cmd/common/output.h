/* Where a command's result goes: standard output, or a file that appears whole. */
#pragma once

#include "lib/base/whole_file.h"

#include <argp.h>
#include <sys/stat.h>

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

/* These print their own errors. A `path` of NULL or "-" is standard output. A missing
 * folder is made. */
bool output_open(struct output *output, const char *path, enum file_access access);
bool output_commit(struct output *output);
void output_deinit(struct output *output);

/* Refuses an output that is the input under any name. */
bool output_differs_from_input(const char *path, const char *input);
bool output_is_writable(const char *path);

/* stdout or stderr if the path leads there, else NULL. Such an output is added to the stream, since
 * replacing the file behind it would lose what else is written to it. */
FILE *output_standard_stream(const char *path);

/* A writer for inquest_write_slim(), whose context is a FILE. */
static inline bool write_to_stream(void *stream, const void *data, size_t size)
{
    return fwrite(data, 1, size, stream) == size;
}

static inline const char *output_path(const struct output_options *options)
{
    return options->path ? options->path : "-";
}

static inline bool is_same_regular_file(const struct stat *a, const struct stat *b)
{
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
