#include "cmd/upload/spool_quota.h"

#include "cmd/common/messages.h"
#include "lib/base/error.h"
#include "lib/base/folder_quota.h"
#include "lib/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>

enum { BLOCK = 4096 };

/* The file .usage, locked, and the refused reports once they are listed. The number of bytes in
 * .usage is lowered only when the spool is listed. So uploaders need not lock it, and it may be too
 * high but never too low. */
struct usage {
    const struct spool *spool;
    int fd;
    uint64_t bytes;
    spool_entries refused;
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
}

static bool usage_measure(struct usage *usage, struct inquest_error *error)
{
    spool_entries waiting = {0};
    bool listed = spool_list(usage->spool, true, &usage->refused, error) &&
                  spool_list(usage->spool, false, &waiting, error);
    AUTO_FREE struct spool_entry *items = waiting.items;

    if (!listed)
        return false;
    usage->bytes = 0;
    ARRAY_FOR_EACH (entry, &usage->refused)
        usage->bytes += room_for(entry);
    for (size_t i = 0; i < waiting.count; i++)
        usage->bytes += room_for(&items[i]);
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

void spool_quota_recount(const struct spool *spool)
{
    CLEANUP(usage_close) struct usage usage;
    struct inquest_error ignored;

    usage_open(&usage, spool);
    usage_measure(&usage, &ignored);
}

static bool drop(struct usage *usage, const struct spool_entry *entry)
{
    if (!spool_remove(usage->spool, entry))
        return false;
    usage->bytes -= room_for(entry);
    usage->dropped++;
    complain("the spool is full (%" PRIu64 " MiB): dropped %sreport %s, of signature %s",
             usage->spool->limit >> 20, entry->refused ? "refused " : "", entry->id,
             entry->signature);
    return true;
}

static bool describe_file(void *context, struct quota_file *file, const struct stat *status)
{
    const struct usage *usage = context;
    struct spool_entry entry = {.size = (uint64_t)status->st_size};

    if (!spool_parse_name(&entry, file->name))
        return false;
    file->size = room_for(&entry);
    file->is_new = strcmp(entry.name, usage->spool->added.name) == 0;
    snprintf(file->owners, sizeof file->owners, "%s.%s.", entry.user, entry.signature);
    return true;
}

static bool drop_file(void *usage, const struct quota_file *file)
{
    /* The largest size that room_for() rounds to the file's. */
    struct spool_entry entry = {.size = file->size - 1};

    return spool_parse_name(&entry, file->name) && drop(usage, &entry);
}

static void drop_waiting(struct usage *usage, uint64_t room)
{
    const struct spool *spool = usage->spool;
    struct folder_quota quota = {spool->limit, spool->limit - room, describe_file, drop_file,
                                 usage};
    AUTO_CLOSE int folder = open(spool->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (!folder_quota_enforce(&quota, folder) && errno == EDQUOT)
        drop(usage, &spool->added);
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
