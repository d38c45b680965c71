/* Opens what a command is given: a core or a stored report, in a file or a pipe. */
#include "cmd/analyze/analysis.h"
#include "cmd/common/messages.h"
#include "lib/base/error.h"
#include "lib/base/io.h"
#include "report/json_read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

/* A pipe cannot be rewound, so what is read of it while it may yet be JSON is kept to replay. */
struct replayed_pipe {
    int fd;
    size_t kept, position;
    uint8_t head[1 << 20]; /* enough for a block of bzip2 */
};

static ssize_t read_replayed(void *context, void *buffer, size_t size)
{
    struct replayed_pipe *pipe = context;
    ssize_t got = (ssize_t)MIN(size, pipe->kept - MIN(pipe->position, pipe->kept));

    if (got) {
        memcpy(buffer, pipe->head + pipe->position, (size_t)got);
    } else if ((got = read_waiting(pipe->fd, buffer, size)) > 0 &&
               pipe->position + (size_t)got <= sizeof pipe->head) {
        memcpy(pipe->head + pipe->position, buffer, (size_t)got);
        pipe->kept += (size_t)got;
    }
    pipe->position += got > 0 ? (size_t)got : 0;
    return got;
}

static bool gather_report(void *reports, json_object *document, struct inquest_error *error)
{
    return report_check(document, error) &&
           (json_append(reports, json_object_get(document)) || error_no_memory(error));
}

/* `reader` is NULL for a file. */
static json_object *read_reports(int fd, const struct inquest_reader *reader,
                                 struct inquest_error *error)
{
    AUTO_JSON json_object *reports = json_object_new_array();

    if (reader ? !json_read_each(reader, gather_report, reports, error)
               : !json_read_each_fd(fd, gather_report, reports, error))
        return NULL;
    return json_object_get(json_count(reports) > 1 ? reports
                                                   : json_object_array_get_idx(reports, 0));
}

static struct inquest_process *open_fd(struct analysis *analysis, int fd, json_object **stored,
                                       struct inquest_error *error)
{
    /* The process goes on using its reader, and a command opens one input. */
    static struct replayed_pipe pipe;
    struct inquest_reader reader = {&pipe, read_replayed, NULL};
    bool is_pipe = stored && lseek(fd, 0, SEEK_CUR) < 0;
    struct inquest_error as_json;

    pipe.fd = fd;
    widen_pipe(fd);
    struct inquest_process *process = is_pipe
                                          ? inquest_open_reader(analysis->session, &reader, error)
                                          : inquest_open_fd(analysis->session, fd, error);
    if (!stored || process || error->kind != INQUEST_ERROR_NOT_A_CORE ||
        (is_pipe ? pipe.position > pipe.kept : lseek(fd, 0, SEEK_SET) != 0))
        return process;
    pipe.position = 0;
    *stored = read_reports(fd, is_pipe ? &reader : NULL, &as_json);
    /* If it is no JSON either, what it is instead has been said best already. */
    if (!*stored && !strstr(error->message, "folder") &&
        (as_json.kind != INQUEST_ERROR_NOT_A_CORE || strstr(as_json.message, "is JSON")))
        *error = as_json;
    return NULL;
}

/* What someone who named this may have wanted. */
static const char *advice_for(const char *path, const struct inquest_error *error, bool is_missing)
{
    const char *message = error->kind == INQUEST_ERROR_NOT_A_CORE ? error->message : "";

    if (is_missing && *path && !path[strspn(path, "0123456789")])
        return "; a live process goes after --pid";
    if ((is_missing && strncmp(basename(path), "core", 4) == 0) || strstr(message, "executable"))
        return "; with no core file, 'inquest run -- PROGRAM' reports a crash as it happens";
    if (strstr(message, "folder") || strstr(message, "archive"))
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
