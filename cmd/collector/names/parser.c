#include "cmd/collector/names/parser.h"

#include "cmd/isolate/helper_program.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* A helper is replaced well before the sandbox's limit on its processor time. */
enum { JOB_SECONDS = 120, LIFETIME_SECONDS = 600, MAX_RESENDS = 20, ANSWER_ROOM = 64 << 20 };

/* Keeps parser_interrupt() from signalling a pid that has been reaped. */
static pthread_mutex_t pid_lock = PTHREAD_MUTEX_INITIALIZER;

static void set_pid(struct parser *parser, pid_t pid)
{
    pthread_mutex_lock(&pid_lock);
    parser->pid = pid;
    pthread_mutex_unlock(&pid_lock);
}

void parser_interrupt(struct parser *parser)
{
    pthread_mutex_lock(&pid_lock);
    if (parser->pid)
        kill(parser->pid, SIGKILL);
    pthread_mutex_unlock(&pid_lock);
}

void parser_stop(struct parser *parser)
{
    pid_t pid = parser->pid;

    if (!pid)
        return;
    parser_interrupt(parser);
    set_pid(parser, 0);
    close(parser->socket);
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

static bool start(struct parser *parser, struct inquest_error *error)
{
    CLEANUP(parser_message_deinit) struct parser_message greeting = {0};
    struct timeval timeout = {JOB_SECONDS};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot start inquest-parse: %m");
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    pid_t pid = helper_spawn("parse", parser->argv, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot start inquest-parse");
    }
    set_pid(parser, pid);
    parser->socket = ends[0];
    parser->started = clock_seconds();
    bool has_greeted = parser_message_read(parser->socket, sizeof error->message, &greeting);
    if (has_greeted && greeting.kind == PARSER_DONE)
        return true;
    parser_stop(parser);
    return error_set(error, INQUEST_ERROR_SYSTEM, "inquest-parse did not start%s%s",
                     has_greeted ? ": " : "", has_greeted ? greeting.parts->data : "");
}

static enum parser_result try_job(struct parser *parser, const struct parser_message *job,
                                  struct parser_message *answer, struct inquest_error *error)
{
    if (!parser->pid && !start(parser, error))
        return PARSER_UNAVAILABLE;
    for (int sent = 0; sent < MAX_RESENDS && parser_message_write(parser->socket, job) &&
                       parser_message_read(parser->socket, job->parts->size + ANSWER_ROOM, answer);
         sent++) {
        if (answer->kind == PARSER_REFUSED)
            error_set(error, INQUEST_ERROR_DAMAGED, "%s", answer->parts->data);
        if (answer->kind <= PARSER_REFUSED)
            return answer->kind;
    }
    parser_stop(parser);
    error_set(error, INQUEST_ERROR_DAMAGED, "crashed its parser, or took too much time or memory");
    return PARSER_FAILED;
}

enum parser_result parser_run(struct parser *parser, const struct parser_message *job,
                              struct parser_message *answer, struct inquest_error *error)
{
    if (clock_seconds() > parser->started + LIFETIME_SECONDS)
        parser_stop(parser);

    bool is_fresh = !parser->pid;
    enum parser_result result = try_job(parser, job, answer, error);
    /* Earlier jobs may have used up its memory. */
    return result == PARSER_FAILED && !is_fresh ? try_job(parser, job, answer, error) : result;
}

bool parser_inspect(struct parser *parser, const char *path, struct build_file *file,
                    struct inquest_error *error)
{
    CLEANUP(parser_message_deinit) struct parser_message answer = {0};
    struct parser_message job = {JOB_INSPECT, {{(char *)path, strlen(path)}}};

    if (parser_run(parser, &job, &answer, error) != PARSER_DONE)
        return false;
    *file = answer.parts->size == sizeof *file ? *(struct build_file *)answer.parts->data
                                               : (struct build_file){0};
    file->id[MAX_BUILD_ID_LENGTH] = file->supplement[MAX_BUILD_ID_LENGTH] = '\0';
    file->contents &= ALL_CONTENTS;
    return (is_build_id(file->id) && (!*file->supplement || is_build_id(file->supplement)) &&
            file->contents) ||
           error_set(error, INQUEST_ERROR_DAMAGED, "confused its parser");
}
