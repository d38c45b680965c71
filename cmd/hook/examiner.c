#include "cmd/hook/examiner.h"

#include "cmd/isolate/helper_program.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "report/json_read.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum { MAX_OUTPUT_SIZE = 256 << 20 };

struct channel {
    int read_end, write_end;
};

static bool channel_open(struct channel *channel, int flags)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | flags) != 0)
        return false;
    *channel = (struct channel){ends[0], ends[1]};
    return true;
}

static void channel_close(struct channel *channel)
{
    cleanup_close(&channel->read_end);
    cleanup_close(&channel->write_end);
}

/* In the child: keeps a descriptor open across exec. Returns its number, or NULL for -1. */
static json_object *inherit_fd(int fd)
{
    return fd >= 0 && fcntl(fd, F_SETFD, 0) == 0 ? json_object_new_int(fd) : NULL;
}

static json_object *build_request(const struct examiner *examiner, const struct crash *crash)
{
    json_object *request = json_object_new_object();
    json_object *groups = json_set(request, "groups", json_object_new_array()),
                *search = json_set(request, "search", json_object_new_array()),
                *files = json_set(request, "files", json_object_new_array());

    json_set_number(request, "uid", crash->reader.uid);
    json_set_number(request, "gid", crash->reader.gid);
    for (size_t i = 0; i < crash->reader.group_count; i++)
        json_append(groups, json_object_new_int64(crash->reader.groups[i]));
    json_set_number(request, "seconds", examiner->seconds);
    json_set_number(request, "mib", examiner->mib);
    json_set_text(request, "sysroot", examiner->sysroot);
    for (size_t i = 0; i < examiner->search_count; i++)
        json_append(search, json_object_new_string(examiner->search[i]));
    json_set_flag(request, "slim", examiner->wants_slim);
    json_set_number(request, "values", examiner->values);
    json_set(request, "root", inherit_fd(examiner->sysroot ? -1 : crash->root));
    json_set(request, "scratch",
             inherit_fd(open(examiner->scratch_folder, O_TMPFILE | O_RDWR | O_EXCL, 0600)));
    ARRAY_FOR_EACH (file, &crash->deleted_files)
        json_append(files, inherit_fd(*file));
    return request;
}

static _Noreturn void execute_examiner(const struct examiner *examiner, const struct crash *crash,
                                       int output, int messages)
{
    sigset_t none;
    size_t length;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    clearenv();
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    if (setsid() >= 0 && dup2(crash->core, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(messages, STDERR_FILENO) >= 0) {
        const char *request = json_serialize(build_request(examiner, crash), &length);
        helper_execute("examine", (char *[]){"inquest-examine", (char *)request, NULL});
    }
    _exit(EXIT_FAILURE);
}

/* False if the examiner is past a limit. */
static bool read_output(int fd, unsigned seconds, struct buffer *output, struct inquest_error *why)
{
    AUTO_FILE FILE *copy = open_memstream(&output->data, &output->size);
    double deadline = clock_seconds() + seconds;
    char piece[16 << 10];

    for (size_t total = 0; copy && total <= MAX_OUTPUT_SIZE;) {
        if (clock_seconds() >= deadline || !helper_await_output(fd, deadline))
            return error_set(why, INQUEST_ERROR_LIMIT,
                             "the analysis was stopped after %u s; see analysis_seconds", seconds);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece));
        if (got <= 0)
            return true;
        total += fwrite(piece, 1, (size_t)got, copy);
    }
    return error_set(why, INQUEST_ERROR_LIMIT, "the analysis wrote more than %d MiB",
                     MAX_OUTPUT_SIZE >> 20);
}

/* The examiner has read an untrusted file, so only the fields that come from a core are kept. */
static json_object *copy_core_fields(json_object *claimed)
{
    static const char *const keys[] = {"schema",  "id",         "process", "crash",   "signature",
                                       "threads", "goroutines", "modules", "warnings"};
    struct inquest_error ignored;

    if (!report_check(claimed, &ignored) ||
        !json_object_is_type(json_get(claimed, "process"), json_type_object))
        return NULL;
    json_object *report = json_object_new_object();
    for (size_t i = 0; i < LENGTH(keys); i++)
        json_set(report, keys[i], json_object_get(json_get(claimed, keys[i])));
    return report;
}

static void parse_output(struct buffer *output, bool is_whole, struct examiner_result *result)
{
    const char *end = output->size ? memchr(output->data, '\n', output->size) : NULL;
    size_t size = end ? (size_t)(end + 1 - output->data) : 0;
    struct inquest_error ignored;
    AUTO_JSON json_object *claimed = end ? json_parse(output->data, size - 1, &ignored) : NULL;

    result->report = copy_core_fields(claimed);
    if (result->report && is_whole && output->size > size) {
        memmove(output->data, output->data + size, output->size -= size);
        result->slim = *output;
        *output = (struct buffer){0};
    }
}

static void describe_failure(int messages, int status, struct inquest_error *why)
{
    static const char prefix[] = "inquest: ";
    char text[sizeof why->message] = "";

    if (read(messages, text, sizeof text - 1) > 0)
        text[strcspn(text, "\n")] = '\0';
    error_set(why, INQUEST_ERROR_DAMAGED, "the core could not be analysed: %s",
              strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix)
              : WIFSIGNALED(status)                      ? strsignal(WTERMSIG(status))
                                                         : text);
}

bool examiner_run(const struct examiner *examiner, struct crash *crash,
                  struct examiner_result *result)
{
    CLEANUP(channel_close) struct channel outputs = {-1, -1};
    CLEANUP(channel_close) struct channel messages = {-1, -1};
    AUTO_BUFFER struct buffer output = {0};
    int status = 0;

    pid_t child = channel_open(&outputs, 0) && channel_open(&messages, O_NONBLOCK) ? fork() : -1;
    if (child == 0)
        execute_examiner(examiner, crash, outputs.write_end, messages.write_end);
    if (child < 0)
        return error_set(&crash->no_core, INQUEST_ERROR_SYSTEM, "cannot start the analysis: %m");
    close(take_fd(&outputs.write_end));
    close(take_fd(&crash->core));

    bool finished = read_output(outputs.read_end, examiner->seconds, &output, &crash->no_core);
    /* The group is killed before the wait, while its id is still the child's. A child that has
     * exited already keeps its status. */
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    /* The exit status is not used: a hostile core could choose it, so as to be retried for ever. */
    bool has_started = output.size || !finished;
    parse_output(&output, finished && status == 0, result);
    if (finished && !result->report)
        describe_failure(messages.read_end, status, &crash->no_core);
    return has_started;
}

void examiner_result_deinit(struct examiner_result *result)
{
    json_object_put(result->report);
    buffer_deinit(&result->slim);
}
