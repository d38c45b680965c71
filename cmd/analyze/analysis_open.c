/* Opens what a command is given: a core or a stored report, in a file or a pipe. */
#include "cmd/analyze/analysis.h"
#include "cmd/analyze/origin/origin.h"
#include "cmd/analyze/unpacker.h"
#include "cmd/common/file_kind.h"
#include "cmd/common/messages.h"
#include "lib/base/error.h"
#include "lib/base/io.h"
#include "lib/base/text.h"
#include "lib/files/root.h"
#include "lib/input/identify.h"
#include "lib/input/source.h"
#include "report/json_read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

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

static bool append_document(void *documents, json_object *document, struct inquest_error *error)
{
    return json_append(documents, json_object_get(document)) ? report_check(document, error)
                                                             : error_no_memory(error);
}

/* For what is no core. `reader` is NULL for a file. If it is no JSON either, `error` is left to say
 * what it is. */
static json_object *read_reports(int fd, const struct inquest_reader *reader,
                                 struct inquest_error *error)
{
    AUTO_JSON json_object *documents = json_object_new_array();
    struct inquest_error as_json;

    if (reader ? json_read_each(reader, append_document, documents, &as_json)
               : json_read_each_fd(fd, append_document, documents, &as_json))
        return json_object_get(documents);
    if (as_json.kind != INQUEST_ERROR_NOT_A_CORE || json_count(documents))
        *error = as_json;
    return NULL;
}

static bool rewind_input(struct replayed_pipe *pipe, bool is_pipe)
{
    if (is_pipe ? pipe->position > pipe->kept : lseek(pipe->fd, 0, SEEK_SET) != 0)
        return false;
    pipe->position = 0;
    return true;
}

static const char RUN_ADVICE[] =
    "; with no core file, 'inquest run -- PROGRAM' reports a crash as it happens";
static const char BATCH_ADVICE[] = "; 'inquest batch' reads the cores in one";

static const char *advice_for_missing(const char *path)
{
    if (*path && !path[strspn(path, "0123456789")])
        return "; a live process goes after --pid";
    return text_starts_with(basename(path), "core") ? RUN_ADVICE : "";
}

static const char *advice_for_content(const struct inquest_reader *reader)
{
    struct inquest_error ignored = {0};
    struct source *source = source_open(reader, &ignored);
    size_t size = source ? MIN(source_fill(source, IDENTIFY_HEAD_SIZE), IDENTIFY_HEAD_SIZE) : 0;
    enum format_kind kind = size ? identify_format(source->at, size).kind : FORMAT_EMPTY;
    bool is_program = size && is_program_header(source->at, size);

    source_destroy(source);
    if (kind == FORMAT_ARCHIVE || kind == FORMAT_INDEXED_ARCHIVE || kind == FORMAT_WRAPPER)
        return BATCH_ADVICE;
    return is_program ? RUN_ADVICE : "";
}

static struct inquest_process *open_fd(struct analysis *analysis, int fd, json_object **stored,
                                       const char **advice, struct inquest_error *error)
{
    /* The process goes on using its reader, and a command opens one input. */
    static struct replayed_pipe pipe;
    struct inquest_reader reader = {&pipe, read_replayed, NULL};
    bool is_pipe = stored && lseek(fd, 0, SEEK_CUR) < 0;
    struct stat status;

    pipe.fd = fd;
    widen_pipe(fd);
    struct inquest_process *process = is_pipe
                                          ? inquest_open_reader(analysis->session, &reader, error)
                                          : inquest_open_fd(analysis->session, fd, error);
    if (process || error->kind != INQUEST_ERROR_NOT_A_CORE)
        return process;
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        *advice = BATCH_ADVICE;
        return NULL;
    }
    if (stored && rewind_input(&pipe, is_pipe))
        *stored = read_reports(fd, is_pipe ? &reader : NULL, error);
    if (!(stored && *stored) && rewind_input(&pipe, is_pipe))
        *advice = advice_for_content(&reader);
    return NULL;
}

/* A command opens one input. */
static struct {
    char path[PATH_MAX]; /* empty for standard input */
    int fd;
    json_object *zipped; /* the description of a core that was taken out of a zip */
} opened;

/* A folder of ABRT's, or a zip of core-dump-handler's, stands for the core in it. */
static int open_path(const char *path)
{
    static const char *const names[] = {"coredump", "coredump.zst", "coredump.xz", "coredump.lz4"};

    snprintf(opened.path, sizeof opened.path, "%s/time", path);
    bool is_abrt_folder = *path && access(opened.path, F_OK) == 0;
    for (size_t i = 0; is_abrt_folder && i < LENGTH(names); i++) {
        snprintf(opened.path, sizeof opened.path, "%s/%s", path, names[i]);
        int fd = root_open(&HOST_ROOT, opened.path);
        if (fd >= 0 || errno != ENOENT)
            return fd;
    }
    snprintf(opened.path, sizeof opened.path, "%s", path);
    int unzipped = unpack_zipped_crash(path, &opened.zipped);
    return unzipped >= 0 ? unzipped : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

void analysis_add_origin(json_object *report, struct inquest_process *process)
{
    origin_add_from_disk(report, process, *opened.path ? opened.path : NULL, opened.fd);
    if (opened.zipped)
        origin_add_from_records(report, json_get_text_or(opened.zipped, "name", ""), 0,
                                json_get(opened.zipped, "records"));
}

struct inquest_process *analysis_open_any(struct analysis *analysis, const char *path,
                                          json_object **stored)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    int fd = opened.fd = is_standard_input ? dup(STDIN_FILENO) : open_path(path);
    const char *advice = fd < 0 && errno == ENOENT ? advice_for_missing(path) : "";
    struct inquest_error error = {.message = "it is a terminal; pipe a core into it"};
    struct inquest_process *process = NULL;

    if (fd < 0)
        snprintf(error.message, sizeof error.message, "cannot open it: %m");
    if (fd >= 0 && !isatty(fd))
        process = open_fd(analysis, fd, stored, &advice, &error);
    if (!process && !(stored && *stored))
        complain("%s: %s%s", is_standard_input ? "standard input" : path, error.message, advice);
    return process;
}

struct inquest_process *analysis_open(struct analysis *analysis, const char *path)
{
    return analysis_open_any(analysis, path, NULL);
}
