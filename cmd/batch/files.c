#include "cmd/batch/batch.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

bool batch_in_shard(const struct batch *batch, const char *path)
{
    return XXH3_64bits(path, strlen(path)) % batch->shard_count == batch->shard;
}

static bool is_same_file(const struct stat *status, const char *path)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

/* What this run or an earlier one like it writes is no input, unless it is named as one. */
static bool is_our_own(const struct findings *findings, const FTSENT *entry,
                       const struct stat *status)
{
    if (entry->fts_level == FTS_ROOTLEVEL)
        return false;
    if (S_ISDIR(status->st_mode))
        return is_same_file(status, findings->out_folder);
    return strncmp(entry->fts_name, ".inquest-", 9) == 0 ||
           is_same_file(status, findings->output.path) ||
           is_same_file(status, findings->baseline_path);
}

/* Returns why the entry cannot be used, or NULL. */
static const char *add_entry(struct batch *batch, FTS *walk, FTSENT *entry)
{
    struct stat status;

    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return strerror(entry->fts_errno);
    if (entry->fts_info == FTS_DP)
        return NULL;
    /* A link to a file is followed. One to a folder is not, since it could lead in a circle. */
    if (stat(entry->fts_path, &status) != 0)
        status.st_mode = 0;
    if (status.st_mode && is_our_own(&batch->findings, entry, &status)) {
        fts_set(walk, entry, FTS_SKIP);
    } else if (S_ISREG(status.st_mode)) {
        char *path = strdup(entry->fts_path);
        if (!path || !ARRAY_PUSH(&batch->files, path)) {
            free(path);
            return "out of memory";
        }
    } else if (entry->fts_info != FTS_D) {
        if (entry->fts_level == FTS_ROOTLEVEL)
            return "it is not a file or a folder";
        batch->findings.tally.passed_over += batch_in_shard(batch, entry->fts_path);
    }
    return NULL;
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
    FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    bool ok = walk;

    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        const char *error = add_entry(batch, walk, entry);
        if (error && batch_in_shard(batch, entry->fts_path))
            tally_add_failure(&batch->findings.tally, entry->fts_path, error);
        ok &= !error || entry->fts_level != FTS_ROOTLEVEL;
    }
    if (walk)
        fts_close(walk);
    drop_repeats(batch);
    return ok;
}
