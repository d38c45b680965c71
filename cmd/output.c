#include "cmd/output.h"

#include "cmd/arguments.h"
#include "cmd/host/peek.h"
#include "lib/base/cleanup.h"
#include "report/terminal.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 << 10, ESCAPE = 0x1b, JSON = 0x500 };

static const struct argp_option option_list[] = {
    {"json", JSON, NULL, 0, "Write JSON, not text"},
    {"output", 'o', "FILE", 0, "Write to FILE, not to standard output"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct output_options *options = state->input;

    if (key == JSON)
        options->json = true;
    else if (key == 'o')
        options->path = parse_path(state, value);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp output_argp = {option_list, parse_option};

static bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Replacing the file behind /dev/stdout would lose what else is written to it, or was before. */
static bool leads_to_standard_output(const char *path)
{
    struct stat named, standard;

    return is_standard(path) || (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
                                 is_same_file(&named, &standard));
}

static bool cannot_write(const struct output *output)
{
    complain("cannot write %s: %m", output->path ? output->path : "to standard output");
    return false;
}

bool output_open(struct output *output, const char *path, enum file_access access)
{
    static char buffer[BUFFER_SIZE];

    *output = (struct output){stdout, leads_to_standard_output(path) ? NULL : path};
    if (!output->path) {
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
        return true;
    }
    if (!whole_file_open(&output->file, path, access))
        return cannot_write(output);
    output->stream = output->file.stream;
    return true;
}

bool output_commit(struct output *output)
{
    return (output->path ? whole_file_commit(&output->file)
                         : fflush(stdout) == 0 && !ferror(stdout)) ||
           cannot_write(output);
}

void output_deinit(struct output *output)
{
    whole_file_deinit(&output->file);
}

bool output_spares(const char *path, const char *input)
{
    struct stat from, to;

    if ((is_standard(input) ? fstat(STDIN_FILENO, &from) : stat(input, &from)) != 0 ||
        (is_standard(path) ? fstat(STDOUT_FILENO, &to) : stat(path, &to)) != 0 ||
        !is_same_file(&from, &to))
        return true;
    complain("the output is the input, %s; name another file", input);
    return false;
}

bool output_spares_binaries(const char *path)
{
    unsigned char head[64];
    size_t size = leads_to_standard_output(path) ? 0 : peek_file(path, head, sizeof head);

    for (size_t i = 0; i < size; i++)
        if (head[i] < ' ' && !isspace(head[i]) && head[i] != ESCAPE) {
            complain("the output would replace %s, which is not text; name another file", path);
            return false;
        }
    return true;
}

bool output_is_writable(const char *path)
{
    CLEANUP(output_deinit) struct output output = {0};
    struct stat status;

    /* Opening a pipe is no mere test: its reader would see the end. */
    if (leads_to_standard_output(path) ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return true;
    return output_open(&output, path, FILE_PRIVATE);
}
