#include "report/upload/quota.h"

#include "lib/base/io.h"
#include "report/terminal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/param.h>

enum { BLOCK = 4096 };

struct candidate {
    const struct outbox_entry *entry;
    int64_t spare; /* how many newer reports have its signature */
};

/* In whole blocks, which bounds the number of files too. */
static uint64_t room_for(const struct outbox_entry *entry)
{
    return roundup(entry->size + 1, BLOCK) + (entry->refused ? BLOCK : 0);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->spare != b->spare ? COMPARE(b->spare, a->spare) : COMPARE(a->entry, b->entry);
}

/* The entries in the order in which they can best be spared. */
static struct candidate *rank(const outbox_entries *entries)
{
    AUTO_JSON json_object *counts = json_object_new_object();
    struct candidate *order = counts ? calloc(entries->count + 1, sizeof *order) : NULL;

    for (size_t i = entries->count; order && i-- > 0;) {
        const struct outbox_entry *entry = &entries->items[i];
        int64_t newer = json_get_number(counts, entry->signature);
        order[i] = (struct candidate){entry, entry->refused ? INT64_MAX : newer};
        if (!entry->refused)
            json_object_object_add(counts, entry->signature, json_object_new_int64(newer + 1));
    }
    if (order)
        qsort(order, entries->count, sizeof *order, compare_candidates);
    return order;
}

/* Returns the room in use afterwards. */
static uint64_t trim(const struct outbox *outbox, const outbox_entries *entries,
                     const struct outbox_entry *added)
{
    uint64_t used = 0;

    ARRAY_FOR_EACH (entry, entries)
        used += room_for(entry);

    /* A twentieth is freed at once, so that a full spool is not listed for every report. */
    AUTO_FREE struct candidate *order = used > outbox->limit ? rank(entries) : NULL;
    for (size_t i = 0; order && i < entries->count && used > outbox->limit / 20 * 19; i++) {
        const struct outbox_entry *entry = order[i].entry;
        if (strcmp(entry->name, added->name) == 0 || !outbox_remove(outbox, entry))
            continue;
        used -= room_for(entry);
        complain("the spool is full (%" PRIu64 " MiB): dropped %sreport %s, of signature %s",
                 outbox->limit >> 20, entry->refused ? "refused " : "", entry->id,
                 entry->signature);
    }
    return used;
}

/* .usage only grows between listings: senders need not take its lock, and it errs on the high side.
 */
uint64_t quota_charge(const struct outbox *outbox, const struct outbox_entry *added)
{
    char path[PATH_MAX], text[24] = "";
    outbox_entries entries = {0};
    struct inquest_error error;

    snprintf(path, sizeof path, "%s/.usage", outbox->folder);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    bool known = fd >= 0 && flock(fd, LOCK_EX) == 0 && read_at(fd, text, sizeof text - 1, 0);
    uint64_t used = strtoull(text, NULL, 10) + room_for(added);

    if ((!known || used > outbox->limit) && outbox_list(outbox, true, &entries, &error) &&
        outbox_list(outbox, false, &entries, &error))
        used = trim(outbox, &entries, added);
    free(entries.items);
    if (fd >= 0)
        write_at(fd, text, (size_t)snprintf(text, sizeof text, "%20" PRIu64 "\n", used), 0);
    return room_for(added);
}
