/* Keeps a spool within its limit. */
#pragma once

#include "report/upload/outbox.h"

/* Counts in a report that has just been added, and returns the room that it takes. If the spool is
 * then too large, drops other reports and names each on standard error: first the refused, then the
 * oldest of the commonest signatures, so that a crash loop never pushes out a rare crash. */
uint64_t quota_charge(const struct outbox *outbox, const struct outbox_entry *added);
