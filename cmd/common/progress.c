#include "cmd/common/progress.h"

#include "lib/base/clock.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, LINE_SIZE = 160 };
static const double QUIET_SECONDS = 1, REFRESH_SECONDS = 0.1;

static struct {
    bool is_enabled, is_visible;
    double start_time, next_time;
    const char *label; /* NULL while there is nothing to show */
    enum progress_unit unit;
    uint64_t done, total;
} bar;

void progress_enable(void)
{
    bar.is_enabled = isatty(STDERR_FILENO);
    bar.start_time = clock_seconds();
    bar.next_time = bar.start_time + QUIET_SECONDS;
}

void progress_disable(void)
{
    bar.is_enabled = false;
}

static void describe_amount(char *text, size_t size)
{
    static const char full[BAR_WIDTH + 1] = "####################";
    unsigned shift = bar.unit == PROGRESS_BYTES ? 20 : 0;
    const char *unit = shift ? " MiB" : "";

    if (bar.total == PROGRESS_NO_TOTAL)
        snprintf(text, size, "... %" PRIu64 "%s", bar.done >> shift, unit);
    else
        snprintf(text, size, "[%-*.*s] %" PRIu64 " of %" PRIu64 "%s", BAR_WIDTH,
                 (int)(BAR_WIDTH * (double)bar.done / (double)bar.total), full, bar.done >> shift,
                 ((bar.total - 1) >> shift) + 1, unit);
}

void progress_refresh(void)
{
    char amount[LINE_SIZE / 2], line[LINE_SIZE];
    struct winsize window = {0};

    if (!bar.is_enabled || !bar.label || clock_seconds() < bar.next_time)
        return;
    bar.next_time = clock_seconds() + REFRESH_SECONDS;
    bar.is_visible = true;
    describe_amount(amount, sizeof amount);
    snprintf(line, sizeof line, "%s %s, %.0f s", bar.label, amount,
             clock_seconds() - bar.start_time);
    /* A line that wrapped could not be erased. */
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : LINE_SIZE, line);
}

void progress_show(const char *label, enum progress_unit unit, uint64_t done, uint64_t total)
{
    if (!bar.is_enabled || done >= total)
        return progress_clear();
    bar.label = label;
    bar.unit = unit;
    bar.done = done;
    bar.total = total;
    progress_refresh();
}

void progress_clear(void)
{
    if (!bar.is_enabled)
        return;
    if (bar.is_visible) {
        fputs("\r\033[K", stderr);
        bar.next_time = 0;
    }
    bar.is_visible = false;
    bar.label = NULL;
}
