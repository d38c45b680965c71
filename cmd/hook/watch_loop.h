/* The loop of `watch`: reads journal entries, analyses several at once, and records each. */
#pragma once

#include "cmd/hook/hook.h"
#include "cmd/hook/journal.h"

struct watch {
    struct hook hook;
    bool once, show_config;
    const char *folder, *core_folder;
    const char *name; /* of the journal, in the state */
    struct journal journal;
    int stop_signals;
};

/* Until a stop signal, or with `once` until it has caught up. It prints its own errors. After a
 * failure, the next run takes again each entry that was not recorded. */
bool watch_loop_run(struct watch *watch);
