/* What the collector and inquest-parse say to each other, over the socket that is the helper's
 * standard output. The helper is run as `inquest-parse STORE [SEARCH_FOLDER...]`, and starts with
 * an answer that says whether it is in its sandbox. Each header is followed by its parts. */
#pragma once

#include "lib/base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

enum parser_job {
    JOB_INSPECT,    /* a path; the answer is a struct build_file */
    JOB_CHECK_CORE, /* a report and a core; the answer is the program's build-id, if it has one */
    JOB_NAME,       /* a report and perhaps its core; the answer is the report, if it changed, and
                     * the build-ids of debug files that lack an index, each followed by a space */
};

enum parser_result {
    PARSER_DONE,
    PARSER_REFUSED,    /* the answer says why */
    PARSER_SEND_AGAIN, /* a file crashed the helper, which now goes on without that file */
    PARSER_FAILED,     /* never sent: the helper died or hung */
    PARSER_UNAVAILABLE /* never sent: it could not be started */
};

struct parser_message {
    uint32_t kind; /* a job or a result */
    struct buffer parts[2];
};

bool parser_message_write(int socket, const struct parser_message *message);
/* Each part gets a zero byte after it. False too if a part is larger than `limit`. */
bool parser_message_read(int socket, size_t limit, struct parser_message *message);
void parser_message_deinit(struct parser_message *message);
