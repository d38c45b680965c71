/* A progress bar on standard error, if that is a terminal and the work takes over a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum progress_unit { PROGRESS_BYTES, PROGRESS_ITEMS };

struct progress {
    const char *label; /* NULL while there is nothing to show, or nowhere to show it */
    enum progress_unit unit;
    double next_time;
    bool visible;
};

void progress_start(struct progress *progress, const char *label, enum progress_unit unit);
/* The bar goes once `done` reaches `total`. */
void progress_show(struct progress *progress, uint64_t done, uint64_t total);
void progress_clear(struct progress *progress);
