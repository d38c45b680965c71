/* A batch: its files, and how its workers share them out. */
#pragma once

#include "cmd/analyze/analysis.h"
#include "cmd/batch/findings.h"
#include "cmd/batch/held_reports.h"

#include <limits.h>

/* Shared by all workers. Each file is claimed by one; if it is an archive, idle ones then join in.
 */
struct claims {
    _Atomic size_t next_file, files_done;
    _Atomic bool holds_too_much; /* no file is to be started until the held reports are released */
    struct file_claim {
        _Atomic bool is_open_archive, has_lost_binaries;
        _Atomic uint64_t next_member;
    } files[];
};

struct batch {
    struct analysis analysis;
    struct findings findings;
    unsigned shard, shard_count;    /* from 0 */
    ARRAY(const char *) exclusions; /* globs */
    uint64_t settings; /* a digest of what, besides a core, its saved report depends on */
    ARRAY(char *) files;
    struct claims *claims;
    bool has_standard_input;
    int standard_input;           /* a file with its bytes, for the path "-" */
    struct binary_store binaries; /* from archives, which go by their places in `files` */
    struct held_reports held;
    bool is_rereading; /* only the cores of stale reports are read */
};

/* What a worker is busy with. It is the note in the worker's slot, so the parent can read it. */
struct assignment {
    size_t file;
    bool is_member;
    uint64_t member;
    size_t outer_length; /* within a nested archive: how much of the path names the outermost */
    char path[3 * PATH_MAX];
};

/* Lists the regular files at and under the paths, and tallies the rest. It says what went wrong
 * itself. */
bool batch_list_files(struct batch *batch, char **paths);

bool batch_in_shard(const struct batch *batch, const char *path);
/* `members_from` is where, in the path, the names inside an archive start. */
bool batch_excludes(const struct batch *batch, const char *path, size_t members_from);

/* What a worker does. */
bool batch_work(void *batch, struct pool_slot *slot);
