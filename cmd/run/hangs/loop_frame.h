/* Where a spinning thread was stopped is chance. The frames inside its loop are marked as skipped,
 * so that the hang is signed by the function that never returns. */
#pragma once

#include "cmd/run/hangs/spin_samples.h"
#include "report/frame.h"

/* `thread` is the report's, or a goroutine. `spinner` may be NULL. */
void skip_frames_inside_loop(struct inquest_process *process, json_object *thread,
                             const struct spinner *spinner);
