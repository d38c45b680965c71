#include "cmd/batch/neighbours.h"

#include "cmd/analyze/origin/origin.h"

#include <string.h>

static void keep_binary(struct worker *worker, const struct item *item, struct content *content)
{
    struct batch *batch = worker->batch;
    struct file_claim *claim = &batch->claims->files[worker->assignment->file];
    CLEANUP(spill_file_deinit) struct spill_file copy = SPILL_FILE_INIT;
    struct inquest_error error;
    char text[sizeof error.message + 64];

    /* A damaged one is listed as a failure, as any member is. */
    if (claim->has_lost_binaries ||
        (content_copy(content, &copy, &error)
             ? item->archive->damage.kind ||
                   binary_store_add(&batch->binaries, worker->assignment->file,
                                    worker->assignment->path, copy.fd,
                                    members_modified(item->archive), &error)
             : error.kind != INQUEST_ERROR_LIMIT))
        return;
    claim->has_lost_binaries = true;
    snprintf(text, sizeof text, "not every binary in its archive was used: %s", error.message);
    worker_send(worker, MESSAGE_LOST_BINARY, text);
}

static void keep_record(struct worker *worker, const struct content *content)
{
    AUTO_FREE char *text = content_short_text(content, MAX_RECORD_SIZE);

    if (text)
        worker_send(worker, MESSAGE_RECORD, text);
}

void neighbours_keep(struct worker *worker, const struct item *item, struct content *content)
{
    if (worker->batch->is_rereading)
        return;
    if (content_is_binary(content, item->name))
        keep_binary(worker, item, content);
    else if (origin_is_record_name(basename(item->name)))
        keep_record(worker, content);
}

bool neighbours_use(struct worker *worker, bool in_archive)
{
    struct binary_store *store = &worker->batch->binaries;
    struct analysis *analysis = &worker->batch->analysis;
    struct session_files *has = &worker->session_files;
    size_t archive = worker->assignment->file;

    if (in_archive)
        binary_store_refresh(store);
    size_t latest = in_archive ? binary_store_latest(store, archive, ANY_BINARY) : 0;
    if (latest == has->latest)
        return true;
    /* A session remembers what it has found, and what it has not. */
    if (has->were_sought || (has->latest && (!latest || has->archive != archive))) {
        *has = (struct session_files){0};
        worker->failed |= !analysis_restart_session(analysis);
    }
    worker->failed = worker->failed || (latest && !binary_store_offer(store, archive, has->latest,
                                                                      analysis->session));
    *has = (struct session_files){archive, latest};
    return !worker->failed;
}
