/* The program's own way of dying: its fatal(), what that calls, and handlers that a library runs as
 * it dies. docs/grouping.md gives the rules. */
#pragma once

#include "lib/triage/triage.h"

/* Sets the verdict's `dying_frames`, once it has a cause. */
void find_dying_frames(struct triage *triage);
