/* Compares the outline of an old report with those of new ones. */
#pragma once

#include "report/groups/outline.h"
#include "report/json_read.h"

enum likeness {
    UNLIKE,
    LIKE_BUT_ELSEWHERE, /* the same functions of the same build, but at another place in them */
    LIKE_IN_FUNCTIONS,  /* of another build and at other lines, so only the core could tell */
    LIKE_IN_LINES,      /* of the same build and on the same lines, but at other instructions */
    LIKE_IN_ALL,
};

/* Did a library end the process, without the old report saying which of that library's kinds of
 * abort it was? */
bool outline_lacks_abort_kind(const struct outline *old);
/* Is the old report a crash of the new one's bug? */
enum likeness outline_compare(const struct outline *old, const struct outline *new);
/* Would the old report's signature have been given to the new crash too? */
bool outline_may_cover(const struct outline *old, const struct outline *new);

/* A new report's outline, and the hash of its group. A group may have several. */
struct candidate {
    struct outline outline;
    char hash[HASH_LENGTH + 1];
};

/* The hash of the one group that the old report is most like; NULL if there is none, or several. */
const char *outline_choose(const struct outline *old, const struct candidate *candidates,
                           size_t count);
