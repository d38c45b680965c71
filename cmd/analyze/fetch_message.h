/* What inquest-fetch writes to its pipe: how far it has got, again and again, and at last a path.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

/* It has the size that a pipe passes on in one piece. */
struct fetch_message {
    uint64_t done, total; /* in bytes; the total is 0 unless the server has given it */
    char path[PIPE_BUF - 2 * sizeof(uint64_t)];
};
