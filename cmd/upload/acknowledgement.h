/* Whether an answer with a status of 2xx says that the report was taken. A proxy's sign-in page, or
 * some other site at the wrong address, answers 200 too. */
#pragma once

#include <stdbool.h>

struct reply {
    long status;
    const char *content_type; /* may be NULL */
    const char *body;         /* its start */
};

/* NULL if it does; else what the answer is, such as "a web page". The collector and Sentry name the
 * report's id. An endpoint of the user's own (`is_custom`) may say anything but no. */
const char *acknowledgement_doubt(const struct reply *reply, const char *id, bool is_custom);
