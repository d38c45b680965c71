/* What a core needs may come after it in its archive: its binaries, or the record of its time and
 * host. So the parent holds the reports of members back until the archive has been read. A core
 * that was analysed before a binary of its own had turned up is then read a second time. */
#pragma once

#include "cmd/batch/message.h"

struct batch;

struct held_report {
    struct message message; /* its body is compressed */
    char *storage;
    bool is_stale; /* its core is to be read again */
};

/* A zeroed one is empty. */
struct held_reports {
    ARRAY(struct held_report) reports; /* once the stale are marked: by file, member and place */
    json_object *records;              /* the texts of small members, by path */
    json_object *losses;               /* why binaries could not be kept, by the file's path */
    size_t size;
};

void held_reports_deinit(struct held_reports *held);

/* Takes a MESSAGE_HELD_REPORT, MESSAGE_RECORD or MESSAGE_LOST_BINARY. False when out of memory. */
bool held_reports_add(struct batch *batch, const struct message *message);

/* For when their archives have been read. True if any core is to be read again. */
bool held_reports_mark_stale(struct batch *batch);
/* The first stale report from this member of the file on, or NULL. */
const struct held_report *held_reports_next_stale(const struct held_reports *held, size_t file,
                                                  uint64_t member);
bool held_reports_is_stale(const struct held_reports *held, const struct member_place *place);

/* Completes, counts, saves and spools them all. It says what went wrong itself. */
bool held_reports_release(struct batch *batch);
