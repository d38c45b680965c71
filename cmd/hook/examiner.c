#include "cmd/hook/examiner.h"

#include "cmd/hook/config.h"
#include "cmd/hook/examiner_request.h"
#include "cmd/hook/trace.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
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

void examination_start(struct examination *examination, const struct examiner *examiner,
                       struct crash *crash)
{
    CLEANUP(channel_close) struct channel outputs = {-1, -1};
    CLEANUP(channel_close) struct channel messages = {-1, -1};

    *examination = (struct examination){crash, -1, -1, -1, -1, .is_over = true};
    if (crash->core < 0)
        return;
    if (examiner->is_verbose) {
        examination->trace = memfd_create("trace", MFD_CLOEXEC);
        fcntl(examination->trace, F_SETFL, O_APPEND);
    }
    examination->copy = open_memstream(&examination->bytes.data, &examination->bytes.size);
    if (examination->copy && channel_open(&outputs, 0) && channel_open(&messages, O_NONBLOCK))
        examination->child = fork();
    if (examination->child == 0)
        examiner_execute(examiner, crash, outputs.write_end, messages.write_end,
                         examination->trace);
    if (examination->child < 0) {
        error_set(&crash->no_core, INQUEST_ERROR_SYSTEM, "cannot start the analysis: %m");
        return;
    }
    close(take_fd(&crash->core));
    examination->output = take_fd(&outputs.read_end);
    examination->messages = take_fd(&messages.read_end);
    examination->seconds = examiner->seconds;
    examination->is_over = false;
}

static void read_output(struct examination *examination)
{
    char piece[64 << 10];
    ssize_t got = TEMP_FAILURE_RETRY(read(examination->output, piece, sizeof piece));

    if (got <= 0) {
        examination->is_over = examination->has_finished = true;
        return;
    }
    fwrite(piece, 1, (size_t)got, examination->copy);
    if (ftello(examination->copy) > MAX_OUTPUT_SIZE)
        examination->is_over =
            !error_set(&examination->crash->no_core, INQUEST_ERROR_LIMIT,
                       "the analysis wrote more than %d MiB", MAX_OUTPUT_SIZE >> 20);
}

/* Only the time spent here counts against an analysis: while the hook does something else, one may
 * be waiting for its output to be read. */
void examinations_wait(struct examination *const *all, size_t count, const int others[2],
                       int seconds)
{
    struct pollfd waits[2 + MAX_ANALYSES] = {{others[0], POLLIN}, {others[1], POLLIN}};
    double limit = seconds < 0 ? INT_MAX / 1000 : seconds, start = clock_seconds();

    for (size_t i = 0; i < count; i++) {
        waits[2 + i] = (struct pollfd){all[i]->output, POLLIN};
        limit = all[i]->is_over ? 0 : MIN(limit, all[i]->seconds - all[i]->seconds_used);
    }
    poll(waits, 2 + count, limit > 0 ? (int)(1000 * limit) + 1 : 0);

    double waited = clock_seconds() - start;
    for (size_t i = 0; i < count; i++) {
        struct examination *one = all[i];
        if (!one->is_over && waits[2 + i].revents)
            read_output(one);
        if (!one->is_over && (one->seconds_used += waited) >= one->seconds)
            one->is_over = !error_set(&one->crash->no_core, INQUEST_ERROR_LIMIT,
                                      "the analysis was stopped after %u s; see analysis_seconds",
                                      one->seconds);
    }
}

static void describe_failure(int messages, int status, struct inquest_error *why)
{
    static const char prefix[] = "inquest: ";
    char text[sizeof why->message] = "";

    if (read(messages, text, sizeof text - 1) > 0)
        text[strcspn(text, "\n")] = '\0';
    error_set(why, INQUEST_ERROR_DAMAGED, "the core could not be analysed: %s",
              text_starts_with(text, prefix) ? text + strlen(prefix)
              : WIFSIGNALED(status)          ? strsignal(WTERMSIG(status))
                                             : text);
}

/* Returns the examiner's status. */
static int stop_examiner(struct examination *examination)
{
    int status = 0;

    /* The group is killed before the wait, while its id is still the child's. A child that has
     * exited already keeps its status. */
    if (examination->child > 0) {
        kill(-examination->child, SIGKILL);
        kill(examination->child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(examination->child, &status, 0));
    }
    examination->child = -1;
    cleanup_file(&examination->copy);
    examination->copy = NULL;
    return status;
}

bool examination_finish(struct examination *examination, struct examiner_result *result)
{
    if (examination->child < 0)
        return examination->crash->core < 0;

    int status = stop_examiner(examination);
    /* The exit status is not used: a hostile core could choose it, so as to be retried for ever. */
    bool has_started = examination->bytes.size || !examination->has_finished;

    trace_print(examination->trace, examination->crash->pid);
    examiner_result_parse(result, &examination->bytes, examination->has_finished && status == 0);
    if (examination->has_finished && !result->report)
        describe_failure(examination->messages, status, &examination->crash->no_core);
    return has_started;
}

void examination_deinit(struct examination *examination)
{
    if (!examination->crash)
        return;
    stop_examiner(examination);
    cleanup_close(&examination->output);
    cleanup_close(&examination->messages);
    cleanup_close(&examination->trace);
    buffer_deinit(&examination->bytes);
}
