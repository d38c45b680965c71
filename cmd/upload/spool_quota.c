#include "cmd/upload/spool_quota.h"

#include "cmd/common/messages.h"
#include "lib/base/error.h"
#include "lib/base/fair_share.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>

enum { BLOCK = 4096, OWNER_LEVELS = 2 };

/* The file .usage, locked, and all the spool's reports once they are listed. The file only grows
 * between listings: uploaders need not take its lock, and it errs on the high side. */
struct usage {
    const struct spool *spool;
    int fd;
    uint64_t bytes;
    spool_entries refused, waiting;
    size_t dropped;
};

/* In whole blocks, which bounds the number of files too. */
static uint64_t room_for(const struct spool_entry *entry)
{
    return roundup(entry->size + 1, BLOCK) + (entry->refused ? BLOCK : 0);
}

/* False if the file has no number. */
static bool usage_open(struct usage *usage, const struct spool *spool)
{
    char path[PATH_MAX], text[24] = "";

    snprintf(path, sizeof path, "%s/.usage", spool->folder);
    *usage = (struct usage){spool, open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)};
    bool is_known = usage->fd >= 0 && flock(usage->fd, LOCK_EX) == 0 &&
                    read_at(usage->fd, text, sizeof text - 1, 0);
    usage->bytes = strtoull(text, NULL, 10);
    return is_known;
}

static void usage_close(struct usage *usage)
{
    char text[24];

    if (usage->fd >= 0)
        write_at(usage->fd, text,
                 (size_t)snprintf(text, sizeof text, "%20" PRIu64 "\n", usage->bytes), 0);
    cleanup_close(&usage->fd);
    free(usage->refused.items);
    free(usage->waiting.items);
}

static bool usage_measure(struct usage *usage, struct inquest_error *error)
{
    if (!spool_list(usage->spool, true, &usage->refused, error) ||
        !spool_list(usage->spool, false, &usage->waiting, error))
        return false;
    usage->bytes = 0;
    ARRAY_FOR_EACH (entry, &usage->refused)
        usage->bytes += room_for(entry);
    ARRAY_FOR_EACH (entry, &usage->waiting)
        usage->bytes += room_for(entry);
    return true;
}

bool spool_quota_charge(const struct spool *spool)
{
    CLEANUP(usage_close) struct usage usage;
    struct inquest_error ignored;
    bool is_known = usage_open(&usage, spool);

    usage.bytes += room_for(&spool->added);
    if (!is_known || usage.bytes > spool->limit)
        usage_measure(&usage, &ignored);
    return usage.bytes > spool->limit;
}

static void drop(struct usage *usage, const struct spool_entry *entry)
{
    if (!spool_remove(usage->spool, entry))
        return;
    usage->bytes -= room_for(entry);
    usage->dropped++;
    complain("the spool is full (%" PRIu64 " MiB): dropped %sreport %s, of signature %s",
             usage->spool->limit >> 20, entry->refused ? "refused " : "", entry->id,
             entry->signature);
}

static void drop_waiting(struct usage *usage, uint64_t room)
{
    AUTO_FREE struct share *shares = calloc(usage->waiting.count + 1, sizeof *shares);
    uint64_t left;

    if (!shares)
        return;
    for (size_t i = 0; i < usage->waiting.count; i++) {
        const struct spool_entry *entry = &usage->waiting.items[i];
        shares[i] = (struct share){.size = room_for(entry),
                                   .file = entry,
                                   .is_coming = strcmp(entry->name, usage->spool->added.name) == 0};
        snprintf(shares[i].owners, sizeof shares[i].owners, "%s.%s.", entry->user,
                 entry->signature);
    }
    size_t going = fair_share_choose(shares, usage->waiting.count, OWNER_LEVELS, room, &left);
    if (left > usage->spool->limit)
        return drop(usage, shares[going].file);
    for (size_t i = 0; i < going; i++)
        drop(usage, shares[i].file);
}

bool spool_quota_enforce(const struct spool *spool, bool keeps_waiting, struct inquest_error *error)
{
    /* A twentieth is freed at once, so that a full spool is not listed for every report. */
    uint64_t room = spool->limit / 20 * 19;
    CLEANUP(usage_close) struct usage usage;

    usage_open(&usage, spool);
    if (!usage_measure(&usage, error))
        return false;
    if (usage.bytes <= spool->limit)
        return true;
    ARRAY_FOR_EACH (entry, &usage.refused)
        if (usage.bytes > room)
            drop(&usage, entry);
    if (usage.bytes > spool->limit && !keeps_waiting)
        drop_waiting(&usage, room);
    return !usage.dropped ||
           error_set(error, INQUEST_ERROR_LIMIT,
                     "%zu %s lost, since the spool holds only %" PRIu64
                     " MiB; --spool-limit, or the hook's spool_mib, gives it more",
                     usage.dropped, usage.dropped == 1 ? "report is" : "reports are",
                     spool->limit >> 20);
}
