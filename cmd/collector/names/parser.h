/* The collector's end of inquest-parse, the sandboxed helper that parses all binaries, debug files
 * and cores for it. One belongs to one thread, and the helper dies with that thread. Its answers
 * are as untrusted as what it has parsed. */
#pragma once

#include "cmd/collector/names/parser_protocol.h"
#include "cmd/symbols/build_file.h"

#include <pthread.h>

struct parser {
    char *const *argv;
    pid_t pid; /* 0 until there is a job */
    int socket;
    double started;
};

/* Does a job, and sets `answer`. On anything but PARSER_DONE, the error says why. */
enum parser_result parser_run(struct parser *parser, const struct parser_message *job,
                              struct parser_message *answer, struct inquest_error *error);
/* The error's message follows the file's name. Its kind is INQUEST_ERROR_SYSTEM only if the file is
 * not to blame. */
bool parser_inspect(struct parser *parser, const char *path, struct build_file *file,
                    struct inquest_error *error);

/* Ends the helper, which forgets the files that it has read or missed. The next job starts another.
 */
void parser_stop(struct parser *parser);
/* For another thread, at shutdown: makes the job in progress fail. */
void parser_interrupt(struct parser *parser);
