/* Opens what a command is given: a core or a stored report, in a file or a pipe. */
#include "cmd/analysis.h"
#include "lib/base/io.h"
#include "report/stored.h"
#include "report/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* A pipe cannot be rewound, so its first byte is peeked at, and put back by this reader. */
struct peeked_pipe {
    int fd;
    char first;
    bool holds_first;
};

static ssize_t read_peeked(void *context, void *buffer, size_t size)
{
    struct peeked_pipe *pipe = context;

    if (!pipe->holds_first)
        return read_waiting(pipe->fd, buffer, size);
    pipe->holds_first = false;
    *(char *)buffer = pipe->first;
    return 1;
}

static json_object *checked(json_object *report, struct inquest_error *error)
{
    if (!report || report_check(report, error))
        return report;
    json_object_put(report);
    return NULL;
}

static struct inquest_process *open_pipe(struct analysis *analysis, int fd, json_object **stored,
                                         struct inquest_error *error)
{
    struct peeked_pipe pipe = {fd};
    struct inquest_reader reader = {&pipe, read_peeked, NULL};

    widen_pipe(fd);
    pipe.holds_first = read_waiting(fd, &pipe.first, 1) == 1;
    if (pipe.first != '{')
        return inquest_open_reader(analysis->session, &reader, error);
    *stored = checked(json_read(&reader, error), error);
    return NULL;
}

static struct inquest_process *open_fd(struct analysis *analysis, int fd, json_object **stored,
                                       struct inquest_error *error)
{
    if (stored && lseek(fd, 0, SEEK_CUR) < 0)
        return open_pipe(analysis, fd, stored, error);

    struct inquest_process *process = inquest_open_fd(analysis->session, fd, error);
    if (stored && !process && error->kind == INQUEST_ERROR_NOT_A_CORE &&
        lseek(fd, 0, SEEK_SET) == 0) {
        struct inquest_error as_json;
        json_object *document = json_read_fd(fd, &as_json);
        /* If it is no JSON either, what it is instead has been said best already. */
        if (document || as_json.kind == INQUEST_ERROR_DAMAGED)
            *error = as_json;
        *stored = checked(document, error);
    }
    return process;
}

/* What someone who named this may have wanted. */
static const char *advice_for(const char *path, const struct inquest_error *error, bool is_missing)
{
    const char *message = error->kind == INQUEST_ERROR_NOT_A_CORE ? error->message : "";

    if (is_missing && *path && !path[strspn(path, "0123456789")])
        return "; a live process goes after --pid";
    if ((is_missing && strncmp(basename(path), "core", 4) == 0) || strstr(message, "executable"))
        return "; with no core file, 'inquest run -- PROGRAM' reports a crash as it happens";
    if (strstr(message, "folder") || strstr(message, "tar archive") ||
        strstr(message, "zip archive"))
        return "; 'inquest batch' reads the cores in one";
    return "";
}

struct inquest_process *analysis_open_any(struct analysis *analysis, const char *path,
                                          json_object **stored)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    AUTO_CLOSE int fd =
        is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    bool is_missing = fd < 0 && errno == ENOENT;
    struct inquest_error error = {.message = "it is a terminal; pipe a core into it"};
    struct inquest_process *process = NULL;

    if (fd < 0)
        snprintf(error.message, sizeof error.message, "cannot open it: %m");
    progress_start(&analysis->progress, "Reading the core", PROGRESS_BYTES);
    if (fd >= 0 && !isatty(fd))
        process = open_fd(analysis, fd, stored, &error);
    progress_clear(&analysis->progress);
    if (!process && !(stored && *stored))
        complain("%s: %s%s", is_standard_input ? "standard input" : path, error.message,
                 advice_for(path, &error, is_missing));
    return process;
}

struct inquest_process *analysis_open(struct analysis *analysis, const char *path)
{
    return analysis_open_any(analysis, path, NULL);
}
