/* Empties a spool: what to send next, when to try again and when to give up. */
#pragma once

#include "cmd/upload/connection.h"
#include "cmd/upload/spool.h"

struct uploader {
    const struct spool *spool;
    struct connection *connection;
    double retry_for; /* for how many seconds to go on with no report getting through */
    size_t sent, refused;
    const char *advice; /* ends the message about reports that could not be sent */
};

/* True if nothing is left waiting. Says on standard error what was refused, what is left and why.
 */
bool uploader_drain(struct uploader *uploader);
/* Sends for a few seconds at most, for a caller with more to spool. False, having said why, if the
 * collector is taking no reports. */
bool uploader_make_room(struct uploader *uploader);
