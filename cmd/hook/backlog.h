/* The journal entries that `watch` has seen and not finished with, and whose turn it is.
 *
 * Crashes finish out of order. So the saved position is that before the oldest unfinished entry,
 * and has beside it, as "done", the cursors of the later ones that are finished. */
#pragma once

#include "cmd/hook/journal.h"
#include "lib/base/array.h"

enum entry_stage { ENTRY_WAITING, ENTRY_RUNNING, ENTRY_DONE };

struct backlog_entry {
    struct journal_mark mark;
    uint64_t program;       /* a hash of its user, executable and image */
    json_object *container; /* may be NULL */
    bool is_repeat;         /* another crash of its program was unfinished when it came */
    enum entry_stage stage;
};

struct backlog {
    struct journal *journal;
    json_object *done_earlier; /* its keys are the last run's "done", until read again */
    ARRAY(struct backlog_entry *) entries; /* in the journal's order */
    bool is_at_end;                        /* of the journal, when it was last read */
};

void backlog_init(struct backlog *backlog, struct journal *journal);
void backlog_deinit(struct backlog *backlog);

bool backlog_is_full(const struct backlog *backlog);
/* Adds the journal's current entry. False when out of memory. */
bool backlog_add(struct backlog *backlog, const char *runtime_folder);
/* Call it when the journal has no more entries. */
void backlog_reach_end(struct backlog *backlog);

/* The entry to start now, if `slots` may run at once; or NULL. */
struct backlog_entry *backlog_next(const struct backlog *backlog, unsigned slots);

/* The entry is freed, now or later. Returns the position to save. */
json_object *backlog_finish(struct backlog *backlog, struct backlog_entry *finished);
