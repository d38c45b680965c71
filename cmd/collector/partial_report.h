/* A report from the network, parsed within bounded memory. A tree takes ten times the room of its
 * text, and nearly all of a large one is threads: so threads are freed as soon as they are parsed.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/inquest.h"
#include "report/json_value.h"

struct partial_report {
    size_t thread_room; /* in bytes, for the threads after the first */
    /* Called with each of those threads, to say whether to keep it. If it is NULL, threads are kept
     * until there is no room, and the others are not parsed at all. */
    bool (*wants_thread)(void *context, json_object *report, json_object *thread);
    void *context;

    /* partial_report_parse() sets the rest, which start as zeros. */
    json_object *root;
    size_t threads_left_out;
    bool is_large;
};

/* Only one large report is held at a time: this waits until any other has been freed. */
bool partial_report_parse(struct partial_report *report, const struct buffer *text,
                          struct inquest_error *error);
void partial_report_deinit(struct partial_report *report);
