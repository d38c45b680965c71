#include "cmd/hook/examiner.h"

#include "cmd/isolate/helper_program.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "report/json_read.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum { MAX_ANSWER = 256 << 20 };

struct channel {
    int ours, theirs;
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
    cleanup_close(&channel->ours);
    cleanup_close(&channel->theirs);
}

/* In the child. NULL for no descriptor. */
static json_object *pass_on(int fd)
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
    json_set(request, "root", pass_on(examiner->sysroot ? -1 : crash->root));
    if (lseek(STDIN_FILENO, 0, SEEK_CUR) < 0)
        json_set(request, "scratch",
                 pass_on(open(examiner->scratch_folder, O_TMPFILE | O_RDWR | O_EXCL, 0600)));
    ARRAY_FOR_EACH (file, &crash->deleted_files)
        json_append(files, pass_on(*file));
    return request;
}

static _Noreturn void become_examiner(const struct examiner *examiner, const struct crash *crash,
                                      int answer, int complaints)
{
    sigset_t none;
    size_t length;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    clearenv();
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    if (setsid() >= 0 && dup2(crash->core, STDIN_FILENO) >= 0 && dup2(answer, STDOUT_FILENO) >= 0 &&
        dup2(complaints, STDERR_FILENO) >= 0) {
        const char *request = json_serialize(build_request(examiner, crash), &length);
        helper_execute("examine", (char *[]){"inquest-examine", (char *)request, NULL});
    }
    _exit(EXIT_FAILURE);
}

/* False if the examiner is past a limit. */
static bool collect(int fd, unsigned seconds, struct buffer *answer, struct inquest_error *why)
{
    AUTO_FILE FILE *copy = open_memstream(&answer->data, &answer->size);
    double deadline = clock_seconds() + seconds;
    struct pollfd wait = {fd, POLLIN};
    char piece[16 << 10];

    for (size_t total = 0; copy && total <= MAX_ANSWER;) {
        double left = deadline - clock_seconds();
        if (left <= 0 || TEMP_FAILURE_RETRY(poll(&wait, 1, (int)(1000 * left) + 1)) == 0)
            return error_set(why, INQUEST_ERROR_LIMIT,
                             "the analysis was stopped after %u s; see analysis_seconds", seconds);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece));
        if (got <= 0)
            return true;
        total += fwrite(piece, 1, (size_t)got, copy);
    }
    return error_set(why, INQUEST_ERROR_LIMIT, "the analysis wrote more than %d MiB",
                     MAX_ANSWER >> 20);
}

/* The examiner has read a hostile file, so it is believed only in what it alone can know. */
static json_object *vetted(json_object *claimed)
{
    static const char *const keys[] = {"schema",    "id",      "process", "crash",
                                       "signature", "threads", "modules", "warnings"};
    struct inquest_error ignored;

    if (!report_check(claimed, &ignored) ||
        !json_object_is_type(json_get(claimed, "process"), json_type_object))
        return NULL;
    json_object *report = json_object_new_object();
    for (size_t i = 0; i < LENGTH(keys); i++)
        json_set(report, keys[i], json_object_get(json_get(claimed, keys[i])));
    return report;
}

static void take_answer(struct buffer *answer, bool is_whole, struct examination *examination)
{
    const char *end = answer->size ? memchr(answer->data, '\n', answer->size) : NULL;
    size_t size = end ? (size_t)(end + 1 - answer->data) : 0;
    struct inquest_error ignored;
    AUTO_JSON json_object *claimed = end ? json_parse(answer->data, size - 1, &ignored) : NULL;

    examination->report = vetted(claimed);
    if (examination->report && is_whole && answer->size > size) {
        memmove(answer->data, answer->data + size, answer->size -= size);
        examination->slim = *answer;
        *answer = (struct buffer){0};
    }
}

static void explain(int complaints, int status, struct inquest_error *why)
{
    static const char prefix[] = "inquest: ";
    char text[sizeof why->message] = "";

    if (read(complaints, text, sizeof text - 1) > 0)
        text[strcspn(text, "\n")] = '\0';
    error_set(why, INQUEST_ERROR_DAMAGED, "the core could not be analysed: %s",
              strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix)
              : WIFSIGNALED(status)                      ? strsignal(WTERMSIG(status))
                                                         : text);
}

bool examiner_run(const struct examiner *examiner, struct crash *crash,
                  struct examination *examination)
{
    CLEANUP(channel_close) struct channel answers = {-1, -1};
    CLEANUP(channel_close) struct channel complaints = {-1, -1};
    AUTO_BUFFER struct buffer answer = {0};
    int status = 0;

    pid_t child = channel_open(&answers, 0) && channel_open(&complaints, O_NONBLOCK) ? fork() : -1;
    if (child == 0)
        become_examiner(examiner, crash, answers.theirs, complaints.theirs);
    if (child < 0)
        return error_set(&crash->no_core, INQUEST_ERROR_SYSTEM, "cannot start the analysis: %m");
    close(take_fd(&answers.theirs));
    close(take_fd(&crash->core));

    bool finished = collect(answers.ours, examiner->seconds, &answer, &crash->no_core);
    /* The group first, while its number is still the child's. One that has closed its output by
     * exiting keeps its status. */
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    /* Not by its exit status, which a hostile core could choose so as to be tried for ever. */
    bool has_started = answer.size || !finished;
    take_answer(&answer, finished && status == 0, examination);
    if (finished && !examination->report)
        explain(complaints.ours, status, &crash->no_core);
    return has_started;
}

void examination_deinit(struct examination *examination)
{
    json_object_put(examination->report);
    buffer_deinit(&examination->slim);
}
