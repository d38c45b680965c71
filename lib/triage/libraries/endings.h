/* How each well-known library ends a process, and where it keeps its last words. */
#pragma once

#include "lib/base/known_code.h"
#include "lib/triage/libraries/text_place.h"

/* A kind of message that has a cause of its own. */
struct message_form {
    /* An extended regular expression. Its first group, if any, becomes the verdict's `detail`, so
     * must hold nothing that varies between runs. */
    const char *pattern;
    const char *cause;
    bool is_run_on; /* nothing marks where the condition ends, so the group has more after it */
};

struct ending {
    enum library library;
    /* One must be among the innermost frames. If NULL, the library must have raised the signal. */
    const char *const *functions;
    const char *cause;                /* if NULL, the row counts only if it yields a text */
    const char *subject;              /* of the summary's sentence */
    struct text_place places[3];      /* the first that yields a text decides */
    const struct message_form *forms; /* the first that matches decides; end with a zeroed one */
};

/* The first row that yields a text decides. If none does, the last that has a cause does. */
extern const struct ending endings[];
extern const size_t ending_count;
