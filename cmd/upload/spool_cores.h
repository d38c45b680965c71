/* Slim cores that wait in the spool, as cores/SIGNATURE-ID.core. A core is spooled before its
 * report and sent just after it, and goes when that does. Cores have a quarter of the spool's
 * limit, on top of it, so that they never cost a report. */
#pragma once

#include "cmd/upload/spool.h"

/* Does nothing for a privileged process's. */
bool spool_add_core(const struct spool *spool, json_object *report, const struct buffer *core,
                    struct inquest_error *error);
/* -1 if the report has none. */
int spool_open_core(const struct spool *spool, const struct spool_entry *entry);
void spool_remove_core(const struct spool *spool, const struct spool_entry *entry);
