/* Slim cores that wait in the spool, as cores/SIGNATURE-ID.core. A core is spooled before its
 * report and sent just after it, and is removed with it. Cores may take a quarter of the spool's
 * limit in addition to that limit, so that they never push out a report. */
#pragma once

#include "cmd/upload/spool.h"

/* Does nothing if the process was privileged. */
bool spool_add_core(const struct spool *spool, json_object *report, const struct buffer *core,
                    struct inquest_error *error);
/* -1 if the report has none. */
int spool_open_core(const struct spool *spool, const struct spool_entry *entry);
/* True also if the report has no core. Sets errno on failure. */
bool spool_move_core(const struct spool *from, const struct spool *to,
                     const struct spool_entry *entry);
void spool_remove_core(const struct spool *spool, const struct spool_entry *entry);
