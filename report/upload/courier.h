/* Empties a spool: what to send next, when to try again and when to give up. */
#pragma once

#include "report/upload/outbox.h"
#include "report/upload/sender.h"

struct courier {
    const struct outbox *outbox;
    struct sender *sender;
    double patience; /* for how many seconds to go on with no report getting through */
    size_t delivered, refused;
};

/* True if nothing is left waiting. Says on standard error what was refused, what is left and why.
 */
bool courier_drain(struct courier *courier);
/* Sends for a few seconds at most, for a caller with more to spool. False, having said why, if the
 * collector is taking no reports. */
bool courier_make_room(struct courier *courier);
