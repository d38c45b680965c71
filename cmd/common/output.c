#include "cmd/common/output.h"

#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "lib/base/cleanup.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 << 10, JSON = 0x500 };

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

static bool is_file_of(FILE *stream, const struct stat *named)
{
    struct stat status;
    return fstat(fileno(stream), &status) == 0 && is_same_regular_file(named, &status);
}

FILE *output_standard_stream(const char *path)
{
    struct stat named;

    if (is_standard(path))
        return stdout;
    if (stat(path, &named) != 0)
        return NULL;
    return is_file_of(stdout, &named) ? stdout : is_file_of(stderr, &named) ? stderr : NULL;
}

static bool cannot_write(const struct output *output)
{
    complain("cannot write %s: %m%s", output->path ? output->path : "to standard output",
             errno == EFBIG ? "; see the limit that 'ulimit -f' sets" : "");
    return false;
}

/* A failure here is reported when the file then fails to open. */
static void make_folders_for(const char *path, enum file_access access)
{
    AUTO_FREE char *prefix = *basename(path) ? strdup(path) : NULL;

    for (char *slash = prefix; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(prefix, access == FILE_PRIVATE ? 0700 : 0777);
    }
}

bool output_open(struct output *output, const char *path, enum file_access access)
{
    static char buffer[BUFFER_SIZE];

    *output = (struct output){output_standard_stream(path)};
    if (output->stream == stdout)
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (output->stream)
        return true;
    output->path = path;
    if (!whole_file_open(&output->file, path, access) && errno == ENOENT) {
        whole_file_deinit(&output->file);
        make_folders_for(path, access);
        whole_file_open(&output->file, path, access);
    }
    return (output->stream = output->file.stream) || cannot_write(output);
}

bool output_commit(struct output *output)
{
    return (output->path ? whole_file_commit(&output->file)
                         : fflush(output->stream) == 0 && !ferror(output->stream)) ||
           cannot_write(output);
}

void output_deinit(struct output *output)
{
    whole_file_deinit(&output->file);
}

bool output_differs_from_input(const char *path, const char *input)
{
    struct stat from, to;

    if ((is_standard(input) ? fstat(STDIN_FILENO, &from) : stat(input, &from)) != 0 ||
        (is_standard(path) ? fstat(STDOUT_FILENO, &to) : stat(path, &to)) != 0 ||
        !is_same_regular_file(&from, &to))
        return true;
    complain("the output is the input, %s; name another file", input);
    return false;
}

bool output_is_writable(const char *path)
{
    CLEANUP(output_deinit) struct output output = {0};
    struct stat status;

    /* A pipe is not opened as a test, since its reader would see the end when it is closed. */
    if (output_standard_stream(path) ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return true;
    return output_open(&output, path, FILE_SHARED);
}
