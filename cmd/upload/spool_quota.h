/* Keeps a spool within its limit. */
#pragma once

#include "cmd/upload/spool.h"

/* Counts in the report that has just been added. True if the spool is then over its limit. */
bool spool_quota_charge(const struct spool *spool);

/* Brings the spool within its limit, and names each report that it drops on standard error: first
 * the refused, then, unless `keeps_waiting`, the oldest of the largest signature of the largest
 * user. The report just added goes only if it would fit at the cost of users who take less. False,
 * with an INQUEST_ERROR_LIMIT, if any was dropped. */
bool spool_quota_enforce(const struct spool *spool, bool keeps_waiting,
                         struct inquest_error *error);

/* For when reports have entered the spool other than by spool_add(). */
void spool_quota_recount(const struct spool *spool);
