/* One crash can come in many times: renamed, compressed in another way, or in two archives. Its id
 * is the same each time. */
#pragma once

#include "report/groups/tally.h"

/* Leaves one of each id among the groups' crashes, with the best time that any had, and moves the
 * others to its group's `copies`. False when out of memory. */
bool copies_set_aside(struct tally *tally);
