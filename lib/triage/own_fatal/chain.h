/* Finds the frames by which the program ended itself: its own fatal(), what that calls, and
 * handlers that a library runs on the way. docs/grouping.md gives the rules. */
#pragma once

#include "lib/triage/triage.h"

/* Sets the verdict's `dying_frames`, once it has a cause. */
void find_dying_frames(struct triage *triage);
