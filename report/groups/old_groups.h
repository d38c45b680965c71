/* Where the old reports of a tally belong. Those with equal outlines go together: to the one group
 * of new reports that they are like, or else to that of their own signature. */
#pragma once

#include "report/groups/tally.h"
#include "report/json_read.h"

struct old_group_key {
    char text[2 * HASH_LENGTH + 2];
} old_group_key(json_object *report);

/* Old reports are kept apart by that key until all the groups that they may join are known. This
 * then moves them. False when out of memory. */
bool old_groups_merge(struct tally *tally);

/* The example of a summary's group, with this version's signature. It keeps an older one if that
 * may stand for several bugs, since the summary does not say which of them each core is. */
json_object *old_group_example(json_object *group);
