/* A worker reads files, and members of archives, until there are none left. Its session lasts all
 * that time, so each build's tables are made once. */
#include "cmd/analyze/origin/origin.h"
#include "cmd/batch/member.h"
#include "cmd/batch/saved_reports.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { REPLACEMENT_KIB = 144 << 10, MAX_IDLE_MILLISECONDS = 2000, MAX_STORE_SIZE = 1 << 30 };

struct open_file {
    struct worker *worker;
    struct item item;
    uint64_t size;
    struct file_reader bytes;
    struct content content;
    struct members members;
};

/* Makes the file this worker's assignment. */
static bool file_open(struct open_file *file, struct worker *worker, size_t index,
                      struct inquest_error *error)
{
    struct assignment *assignment = worker->assignment;
    const char *path = worker->batch->files.items[index];
    struct inquest_reader reader = file_reader(&file->bytes);
    struct stat status;

    assignment->file = index;
    assignment->is_member = false;
    assignment->outer_length = 0;
    snprintf(assignment->path, sizeof assignment->path, "%s", path);
    worker->slot->heartbeat++;
    worker->slot->busy = true;

    int fd = strcmp(path, "-") == 0 ? fcntl(worker->batch->standard_input, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    *file = (struct open_file){worker, {reader, path, fd}, .content = {reader}};
    file->bytes = (struct file_reader){file->item.fd, &worker->slot->heartbeat};
    if (file->item.fd < 0 || fstat(file->item.fd, &status) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "%m");
    file->size = (uint64_t)status.st_size;
    file->item.file_digest = file_version_digest(&status);
    if (worker->batch->findings.out_folder)
        file->item.file_digest ^= origin_records_digest(path);
    return true;
}

static bool file_open_members(struct open_file *file)
{
    if (content_open(&file->content))
        return members_open(&file->members, &file->content, file->item.fd,
                            &file->worker->slot->heartbeat);
    file->members.failure = file->content.failure;
    return false;
}

static void file_close(struct open_file *file)
{
    members_close(&file->members);
    content_close(&file->content);
    cleanup_close(&file->item.fd);
}

/* The count is sent only when an assignment is done, so that one which is started again counts
 * nothing twice. */
static void send_passed_over(struct worker *worker)
{
    char count[24];

    if (!worker->passed_over)
        return;
    snprintf(count, sizeof count, "%" PRIu64, worker->passed_over);
    worker_send(worker, MESSAGE_PASSED_OVER, count);
    worker->passed_over = 0;
}

/* A session's memory only grows, so a worker that is large and has doubled asks to be replaced. */
static bool worker_may_continue(struct worker *worker)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_SELF, &usage);
    if (!worker->first_peak_kib)
        worker->first_peak_kib = usage.ru_maxrss;
    worker->slot->wants_replacement |=
        usage.ru_maxrss > REPLACEMENT_KIB && usage.ru_maxrss > 2 * worker->first_peak_kib;
    return !worker->slot->wants_replacement && !worker->failed;
}

static void read_member(struct open_file *file)
{
    struct worker *worker = file->worker;

    worker->assignment->member = file->members.index;
    worker->assignment->is_member = true;
    member_read(worker, &file->item, file->size, &file->members);
    send_passed_over(worker);
    worker->assignment->is_member = false;
}

/* True for the first of the archive's workers to call it. */
static bool finish_archive(struct worker *worker)
{
    struct claims *claims = worker->batch->claims;
    bool was_open =
        atomic_exchange(&claims->files[worker->assignment->file].is_open_archive, false);

    claims->files_done += was_open;
    return was_open;
}

/* Moves to the next member that no other worker has. False if there is none. */
static bool claim_member(struct open_file *file)
{
    const struct batch *batch = file->worker->batch;
    size_t index = file->worker->assignment->file;
    struct file_claim *claim = &batch->claims->files[index];

    if (!batch->is_rereading)
        return members_seek(&file->members, claim->next_member++);
    uint64_t next = claim->next_member;
    for (const struct held_report *stale;
         (stale = held_reports_next_stale(&batch->held, index, next));)
        if (atomic_compare_exchange_strong(&claim->next_member, &next,
                                           stale->message.head.place.member + 1))
            return members_seek(&file->members, stale->message.head.place.member);
    return false;
}

static void read_members(struct open_file *file)
{
    struct worker *worker = file->worker;

    while (claim_member(file)) {
        read_member(file);
        if (!worker_may_continue(worker))
            return;
    }
    finish_archive(worker);
    if (file->members.failure.kind && batch_in_shard(worker->batch, file->item.name))
        worker_send(worker, MESSAGE_FAILURE, file->members.failure.message);
}

/* Every shard looks into every archive, for the members that are its own. */
static void read_claimed_file(struct worker *worker, size_t index)
{
    struct batch *batch = worker->batch;
    CLEANUP(file_close) struct open_file file;
    struct inquest_error error;
    bool is_open = file_open(&file, worker, index, &error);
    bool is_ours = batch_in_shard(batch, file.item.name);
    bool was_read = is_open && is_ours && item_read(worker, &file.item, &error);

    if (is_open && !was_read && file_open_members(&file)) {
        batch->claims->files[index].is_open_archive = true;
        return read_members(&file);
    }
    if (is_ours && !was_read) {
        if (is_open &&
            item_may_be_passed_over(&file.item, &file.content, &file.members.failure, &error))
            worker->passed_over++;
        else
            worker_send(worker, MESSAGE_FAILURE, error.message);
    }
    send_passed_over(worker);
    batch->claims->files_done++;
}

static void join_archive(struct worker *worker, size_t index)
{
    CLEANUP(file_close) struct open_file file;
    struct inquest_error ignored;

    if (file_open(&file, worker, index, &ignored) && file_open_members(&file))
        read_members(&file);
    else if (finish_archive(worker))
        worker_send(worker, MESSAGE_FAILURE, "it could not be read again");
    worker->slot->busy = false;
}

/* A file that another worker has only just claimed may yet turn out to be an archive. */
static void help_with_archives(struct worker *worker)
{
    const struct batch *batch = worker->batch;

    worker->slot->busy = false;
    for (int idle = 0; idle < MAX_IDLE_MILLISECONDS; idle++) {
        for (size_t file = 0; file < batch->files.count; file++)
            if (batch->claims->files[file].is_open_archive && !worker->slot->wants_replacement &&
                !worker->failed)
                join_archive(worker, file);
        if (worker->slot->wants_replacement || worker->failed ||
            batch->claims->files_done >= MIN(batch->claims->next_file, batch->files.count))
            return;
        usleep(1000);
    }
}

/* The guard has restarted this worker, with a damaged file ruled out. Other cores may get along
 * with that file, and must do so whichever worker has them; so this one is replaced afterwards. */
static void resume_assignment(struct worker *worker)
{
    size_t index = worker->assignment->file;
    uint64_t member = worker->assignment->member;
    struct inquest_error ignored;

    worker->slot->wants_replacement = true;
    if (!worker->assignment->is_member)
        return read_claimed_file(worker, index);
    CLEANUP(file_close) struct open_file file;
    if (file_open(&file, worker, index, &ignored) && file_open_members(&file) &&
        members_seek(&file.members, member))
        read_member(&file);
    else
        worker_send(worker, MESSAGE_FAILURE, "it could not be read again");
}

/* False if there is none, or if what the archives so far have left is to be dealt with first. */
static bool claim_file(struct batch *batch, size_t *file)
{
    return !batch->is_rereading && !batch->claims->holds_too_much &&
           batch->binaries.end < MAX_STORE_SIZE &&
           (*file = batch->claims->next_file++) < batch->files.count;
}

bool batch_work(void *context, struct pool_slot *slot)
{
    _Static_assert(sizeof(struct assignment) <= POOL_NOTE_SIZE,
                   "the assignment is the slot's note");
    struct batch *batch = context;
    struct worker worker = {batch, slot, (struct assignment *)slot->note,
                            .is_quiet = batch->is_rereading};
    size_t file;

    batch->analysis.heartbeat = &slot->heartbeat;
    if (!analysis_start(&batch->analysis))
        return false;
    analysis_start_guard(&batch->analysis);
    if (slot->busy)
        resume_assignment(&worker);
    for (bool first = !slot->busy;
         (first || worker_may_continue(&worker)) && claim_file(batch, &file); first = false)
        read_claimed_file(&worker, file);
    help_with_archives(&worker);
    analysis_stop(&batch->analysis);
    return !worker.failed;
}
