#include "cmd/analyze/verbose_log.h"

#include "cmd/common/progress.h"
#include "cmd/isolate/shared_memory.h"
#include "lib/base/cleanup.h"
#include "report/render/terminal.h"

#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

enum { SLOT_COUNT = 1 << 20, MAX_PROBES = 64 };

struct verbose_log {
    _Atomic uint64_t hashes[SLOT_COUNT]; /* of the lines that have been printed */
};

struct verbose_log *verbose_log_create(void)
{
    return shared_allocate(sizeof(struct verbose_log));
}

/* True the first time that any of our processes asks, and whenever the set is too full to tell. */
static bool is_new_message(struct verbose_log *log, const char *message)
{
    uint64_t hash = XXH3_64bits(message, strlen(message)) | 1;

    for (uint64_t i = 0; i < MAX_PROBES; i++) {
        uint64_t held = 0;
        atomic_compare_exchange_strong(&log->hashes[((hash >> 1) + i) % SLOT_COUNT], &held, hash);
        if (!held || held == hash)
            return !held;
    }
    return true;
}

/* Each line is one write, so that those of several workers do not mix. */
void verbose_log_print(struct verbose_log *log, const char *message)
{
    AUTO_FREE char *line = NULL;
    size_t size = 0;

    if (!log || !is_new_message(log, message))
        return;
    struct terminal terminal = {open_memstream(&line, &size)};
    if (!terminal.out)
        return;
    terminal_print(&terminal, STYLE_PLAIN, "inquest: %s", message);
    terminal_newline(&terminal);
    progress_clear();
    if (fclose(terminal.out) == 0)
        fwrite(line, 1, size, stderr);
}
