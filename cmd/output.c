#include "cmd/output.h"

#include "report/terminal.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 << 10 };

static bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool cannot_write(const struct output *output)
{
    complain("cannot write %s: %m", output->path ? output->path : "to standard output");
    return false;
}

bool output_open(struct output *output, const char *path, enum file_access access)
{
    static char buffer[BUFFER_SIZE];

    *output = (struct output){stdout, is_standard(path) ? NULL : path};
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
        !S_ISREG(to.st_mode) || from.st_dev != to.st_dev || from.st_ino != to.st_ino)
        return true;
    complain("the output is the input, %s; name another file", input);
    return false;
}
