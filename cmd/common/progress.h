/* A process's progress bar, on standard error. It is drawn only on a terminal, and only once the
 * command has taken a second. */
#pragma once

#include <stdint.h>

#define PROGRESS_NO_TOTAL UINT64_MAX

enum progress_unit { PROGRESS_BYTES, PROGRESS_ITEMS };

/* Nothing is drawn unless the command has called this. */
void progress_enable(void);
/* For a forked worker, which leaves the bar to its parent. */
void progress_disable(void);

/* Cheap enough to call for each small step. The bar goes once `done` reaches `total`. The label
 * must last until then. */
void progress_show(const char *label, enum progress_unit unit, uint64_t done, uint64_t total);
/* For while the work waits: draws what was last shown, with the time so far. */
void progress_refresh(void);
/* Call it before writing to the terminal. complain() does so itself. */
void progress_clear(void);
