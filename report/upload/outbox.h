/* The spool of reports that wait for one destination. A report is put there before it is sent, and
 * leaves only when the collector has taken it. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

struct outbox {
    char *folder;
};

/* `spool` may be NULL, for the user's own. */
bool outbox_init(struct outbox *outbox, const char *spool, const char *url,
                 struct inquest_error *error);
void outbox_deinit(struct outbox *outbox);

/* Removes the command line from the report unless `with_arguments`: it can hold secrets. */
bool outbox_add(const struct outbox *outbox, json_object *report, bool with_arguments,
                struct inquest_error *error);

/* The paths of the waiting reports, as a JSON array. */
json_object *outbox_list(const struct outbox *outbox);
