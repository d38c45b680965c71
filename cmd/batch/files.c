#include "cmd/batch/batch.h"
#include "cmd/batch/path_names.h"
#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "lib/base/text.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

bool batch_in_shard(const struct batch *batch, const char *path)
{
    return XXH3_64bits(path, strlen(path)) % batch->shard_count == batch->shard;
}

bool batch_excludes(const struct batch *batch, const char *path, size_t members_from)
{
    ARRAY_FOR_EACH (glob, &batch->exclusions)
        if (name_matches_glob(*glob, path, members_from))
            return true;
    return false;
}

struct folder {
    dev_t device;
    ino_t inode;
    char *link; /* its path, if it was met as the target of one */
};

struct listing {
    struct batch *batch;
    FTS *walk;
    ARRAY(struct folder) folders, links;
};

/* What this run or an earlier one like it writes is no input, unless it is named as one. */
static bool is_our_own(const struct findings *findings, const FTSENT *entry,
                       const struct stat *status)
{
    struct stat out;

    if (entry->fts_level == FTS_ROOTLEVEL)
        return false;
    if (S_ISDIR(status->st_mode))
        return findings->out_folder && stat(findings->out_folder, &out) == 0 &&
               out.st_dev == status->st_dev && out.st_ino == status->st_ino;
    return text_starts_with(entry->fts_name, ".inquest-") || findings_writes(findings, status);
}

/* Counts what is not read: as a failure if there is a reason, else as passed over. */
static bool leave_unread(struct batch *batch, const char *path, const char *reason)
{
    if (batch_in_shard(batch, path) && reason)
        tally_add_failure(&batch->findings.tally, path, reason);
    else if (batch_in_shard(batch, path))
        batch->findings.tally.passed_over++;
    return true;
}

static const char *why_special_file_matters(const FTSENT *entry, mode_t mode)
{
    if (S_ISFIFO(mode))
        return "it is a FIFO, which batch reads only as its standard input, named -";
    return S_ISBLK(mode) || entry->fts_level == FTS_ROOTLEVEL ? "it is not a file or a folder"
                                                              : NULL;
}

/* A pipe is copied, since several workers read an archive, and some of it twice. False when out of
 * memory. */
static bool add_standard_input(struct batch *batch)
{
    struct inquest_error error;
    struct stat status;

    if (batch->has_standard_input)
        return true;
    batch->has_standard_input = true;
    batch->standard_input = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode)
                                ? STDIN_FILENO
                                : pipe_copy(STDIN_FILENO, &error);
    if (batch->standard_input < 0) {
        tally_add_failure(&batch->findings.tally, "-", error.message);
        return true;
    }
    char *name = strdup("-");
    if (name && ARRAY_PUSH(&batch->files, name))
        return true;
    free(name);
    return false;
}

/* False when out of memory. */
static bool add_entry(struct listing *listing, FTSENT *entry)
{
    struct batch *batch = listing->batch;
    const char *path = entry->fts_path;
    struct stat status;

    if (entry->fts_info == FTS_DP)
        return true;
    if (strcmp(path, "-") == 0) {
        fts_set(listing->walk, entry, FTS_SKIP);
        return add_standard_input(batch);
    }
    int error = stat(path, &status) == 0 ? 0 : errno;
    bool is_ours = !error && is_our_own(&batch->findings, entry, &status);
    if (is_ours || batch_excludes(batch, path, SIZE_MAX)) {
        if (!is_ours && batch_in_shard(batch, path))
            tally_add_excluded(&batch->findings.tally, path);
        fts_set(listing->walk, entry, FTS_SKIP);
        return error ||
               ARRAY_PUSH(&listing->folders, (struct folder){status.st_dev, status.st_ino});
    }
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        error = entry->fts_errno;
    if (error)
        return leave_unread(batch, path,
                            error == ENOENT && entry->fts_info != FTS_NS
                                ? "it is a link to something that does not exist"
                                : strerror(error));
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DC)
        return ARRAY_PUSH(&listing->folders, (struct folder){status.st_dev, status.st_ino});
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return leave_unread(batch, path, why_special_file_matters(entry, status.st_mode));

    char *copy = strdup(path);
    if (copy &&
        (S_ISREG(status.st_mode)
             ? ARRAY_PUSH(&batch->files, copy)
             : ARRAY_PUSH(&listing->links, (struct folder){status.st_dev, status.st_ino, copy})))
        return true;
    free(copy);
    return false;
}

static int compare_folders(const void *left, const void *right)
{
    const struct folder *a = left, *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->inode, b->inode);
}

/* A link to a folder could lead anywhere, so it is not followed. That loses nothing if the folder
 * was reached by another way. */
static void tally_folder_links(struct listing *listing)
{
    ARRAY_SORT(&listing->folders, compare_folders);
    ARRAY_FOR_EACH (link, &listing->links) {
        bool was_reached =
            listing->folders.count && bsearch(link, listing->folders.items, listing->folders.count,
                                              sizeof *link, compare_folders);
        leave_unread(listing->batch, link->link,
                     was_reached ? NULL
                                 : "it is a link to a folder, which is followed only if it is "
                                   "named as a path");
        free(link->link);
    }
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void drop_repeats(struct batch *batch)
{
    char **files = batch->files.items;
    size_t count = 0;

    ARRAY_SORT(&batch->files, compare_paths);
    ARRAY_FOR_EACH (file, &batch->files)
        if (count && strcmp(*file, files[count - 1]) == 0)
            free(*file);
        else
            files[count++] = *file;
    batch->files.count = count;
}

bool batch_list_files(struct batch *batch, char **paths)
{
    struct listing listing = {batch,
                              fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)};
    bool ok = listing.walk;

    for (FTSENT *entry; ok && (entry = fts_read(listing.walk));) {
        ok = add_entry(&listing, entry);
        progress_show("Listing files", PROGRESS_ITEMS, batch->files.count, PROGRESS_NO_TOTAL);
    }
    /* At the true end, fts_read() clears errno. */
    ok = ok && !errno;
    if (!ok)
        complain("cannot list the files: %m");
    progress_clear();
    if (listing.walk)
        fts_close(listing.walk);
    tally_folder_links(&listing);
    free(listing.folders.items);
    free(listing.links.items);
    drop_repeats(batch);
    return ok;
}
