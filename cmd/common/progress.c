#include "cmd/common/progress.h"

#include "lib/base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double QUIET_SECONDS = 1, REFRESH_SECONDS = 0.1;

void progress_start(struct progress *progress, const char *label, enum progress_unit unit)
{
    *progress = (struct progress){isatty(STDERR_FILENO) ? label : NULL, unit,
                                  clock_seconds() + QUIET_SECONDS};
}

void progress_show(struct progress *progress, uint64_t done, uint64_t total)
{
    static const char full[BAR_WIDTH + 1] = "##############################";
    unsigned shift = progress->unit == PROGRESS_BYTES ? 20 : 0;

    if (done >= total)
        return progress_clear(progress);
    if (!progress->label || clock_seconds() < progress->next_time)
        return;
    progress->next_time = clock_seconds() + REFRESH_SECONDS;
    progress->visible = true;
    fprintf(stderr, "\r%s [%-*.*s] %" PRIu64 " of %" PRIu64 "%s\033[K", progress->label, BAR_WIDTH,
            (int)(BAR_WIDTH * (double)done / (double)total), full, done >> shift, total >> shift,
            shift ? " MiB" : "");
}

void progress_clear(struct progress *progress)
{
    if (progress->visible)
        fputs("\r\033[K", stderr);
    progress->visible = false;
}
