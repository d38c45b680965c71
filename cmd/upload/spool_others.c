#include "cmd/upload/spool_others.h"

#include "cmd/common/messages.h"
#include "cmd/upload/spool_cores.h"
#include "cmd/upload/spool_quota.h"
#include "lib/base/error.h"
#include "lib/base/folder.h"

#include <errno.h>
#include <string.h>

static size_t count_waiting(const char *path)
{
    AUTO_DIR DIR *folder = opendir(path);
    size_t count = 0;

    for (const char *name; (name = folder_next(folder));)
        count += spool_parse_name(&(struct spool_entry){0}, name);
    return count;
}

other_folders spool_others_list(const char *spool_folder, const char *url)
{
    AUTO_DIR DIR *listing = opendir(spool_folder);
    struct spool_name own = spool_folder_name(url);
    other_folders others = {0};
    struct other_folder other;

    for (const char *name; (name = folder_next(listing));)
        if (spool_folder_version(name) == SPOOL_VERSION && strcmp(name, own.text) != 0 &&
            snprintf(other.path, PATH_MAX, "%s/%s", spool_folder, name) < PATH_MAX &&
            (other.waiting = count_waiting(other.path)))
            ARRAY_PUSH(&others, other);
    return others;
}

void spool_other_complain(const struct other_folder *folder, const char *advice)
{
    complain("%zu %s for another URL in %s; %s", folder->waiting,
             folder->waiting == 1 ? "report waits" : "reports wait", folder->path, advice);
}

bool spool_other_redirect(const struct other_folder *folder, const struct spool *spool,
                          size_t *moved, struct inquest_error *error)
{
    struct spool from = {(char *)folder->path};
    spool_entries entries = {0};
    bool ok = spool_list(&from, false, &entries, error);

    /* The core goes first, since an uploader may send the report as soon as it is there. */
    for (size_t i = 0; ok && i < entries.count; i++) {
        if (spool_move_core(&from, spool, &entries.items[i]) &&
            spool_move(&from, spool, &entries.items[i]))
            ++*moved;
        else if (errno != ENOENT)
            ok = error_set(error, INQUEST_ERROR_SYSTEM, "cannot move a report from %s: %m",
                           folder->path);
    }
    free(entries.items);
    spool_quota_recount(spool);
    return ok;
}
