/* A worker takes files, and members of archives, until there are none left. Its session lasts all
 * that time, so each build's tables are made once. */
#include "cmd/batch/member.h"
#include "cmd/batch/saved_reports.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { RETIREMENT_KIB = 144 << 10, MAX_IDLE_MILLISECONDS = 2000 };

struct open_file {
    struct worker *worker;
    struct item item;
    uint64_t size, position;
    struct content content;
    struct members members;
};

static ssize_t read_file(void *context, void *buffer, size_t size)
{
    struct open_file *file = context;
    ssize_t got = pread(file->item.fd, buffer, size, (off_t)file->position);

    file->position += got > 0 ? (uint64_t)got : 0;
    file->worker->slot->heartbeat++;
    return got;
}

static bool rewind_file(void *context)
{
    ((struct open_file *)context)->position = 0;
    return true;
}

/* Makes the file this worker's assignment. */
static bool file_open(struct open_file *file, struct worker *worker, size_t index,
                      struct inquest_error *error)
{
    struct assignment *assignment = worker->assignment;
    const char *path = worker->batch->files.items[index];
    struct inquest_reader reader = {file, read_file, rewind_file};
    struct stat status;

    assignment->file = index;
    assignment->is_member = false;
    assignment->outer_length = 0;
    snprintf(assignment->path, sizeof assignment->path, "%s", path);
    worker->slot->heartbeat++;
    worker->slot->busy = true;

    *file = (struct open_file){
        worker, {reader, path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)}, .content = {reader}};
    if (file->item.fd < 0 || fstat(file->item.fd, &status) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "%m");
    file->size = (uint64_t)status.st_size;
    file->item.file_digest = file_version_digest(&status);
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

/* Told only when an assignment is done, so that one which is started again counts nothing twice. */
static void tell_passed_over(struct worker *worker)
{
    char count[24];

    if (!worker->passed_over)
        return;
    snprintf(count, sizeof count, "%" PRIu64, worker->passed_over);
    worker_tell(worker, MESSAGE_PASSED_OVER, count);
    worker->passed_over = 0;
}

/* A session only grows. One that has doubled past a generous size makes way for a fresh one. */
static bool may_go_on(struct worker *worker)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_SELF, &usage);
    if (!worker->first_peak_kib)
        worker->first_peak_kib = usage.ru_maxrss;
    worker->slot->retiring |=
        usage.ru_maxrss > RETIREMENT_KIB && usage.ru_maxrss > 2 * worker->first_peak_kib;
    return !worker->slot->retiring && !worker->failed;
}

static void take_member(struct open_file *file)
{
    struct worker *worker = file->worker;

    worker->assignment->member = file->members.index;
    worker->assignment->is_member = true;
    member_take(worker, &file->item, file->size, &file->members);
    tell_passed_over(worker);
    worker->assignment->is_member = false;
}

static void take_members(struct open_file *file)
{
    struct worker *worker = file->worker;
    struct file_claim *claim = &worker->batch->claims->files[worker->assignment->file];

    while (members_seek(&file->members, claim->next_member++)) {
        take_member(file);
        if (!may_go_on(worker))
            return;
    }
    if (atomic_exchange(&claim->is_open_archive, false))
        worker->batch->claims->files_done++;
    if (file->members.failure.kind && batch_in_shard(worker->batch, file->item.name))
        worker_tell(worker, MESSAGE_FAILURE, file->members.failure.message);
}

/* Every shard looks into every archive, for the members that are its own. */
static void take_file(struct worker *worker, size_t index)
{
    struct batch *batch = worker->batch;
    CLEANUP(file_close) struct open_file file;
    struct inquest_error error;
    bool is_open = file_open(&file, worker, index, &error);
    bool is_ours = batch_in_shard(batch, file.item.name);
    bool is_taken = is_open && is_ours && item_take(worker, &file.item, &error);

    if (is_open && !is_taken && file_open_members(&file)) {
        batch->claims->files[index].is_open_archive = true;
        return take_members(&file);
    }
    if (is_ours && !is_taken) {
        if (is_open && item_is_innocent(&file.item, &file.content, &file.members.failure, &error))
            worker->passed_over++;
        else
            worker_tell(worker, MESSAGE_FAILURE, error.message);
    }
    tell_passed_over(worker);
    batch->claims->files_done++;
}

static void give_up_archive(struct worker *worker)
{
    worker_tell(worker, MESSAGE_FAILURE, "it could not be read again");
    worker->batch->claims->files_done++;
}

static void join_archive(struct worker *worker, size_t index)
{
    CLEANUP(file_close) struct open_file file;
    struct inquest_error ignored;

    if (file_open(&file, worker, index, &ignored) && file_open_members(&file))
        take_members(&file);
    else if (atomic_exchange(&worker->batch->claims->files[index].is_open_archive, false))
        give_up_archive(worker);
    worker->slot->busy = false;
}

/* A file that another worker has only just taken may yet turn out to be an archive. */
static void help_with_archives(struct worker *worker)
{
    const struct batch *batch = worker->batch;

    worker->slot->busy = false;
    for (int idle = 0; idle < MAX_IDLE_MILLISECONDS; idle++) {
        for (size_t file = 0; file < batch->files.count; file++)
            if (batch->claims->files[file].is_open_archive && !worker->slot->retiring &&
                !worker->failed)
                join_archive(worker, file);
        if (worker->slot->retiring || worker->failed ||
            batch->claims->files_done >= batch->files.count)
            return;
        usleep(1000);
    }
}

/* The guard has started us again, with a damaged file ruled out. Other cores may get along with
 * that file, and must do so whichever worker has them; so this one retires afterwards. */
static void take_again(struct worker *worker)
{
    size_t index = worker->assignment->file;
    uint64_t member = worker->assignment->member;
    struct inquest_error ignored;

    worker->slot->retiring = true;
    if (!worker->assignment->is_member)
        return take_file(worker, index);
    CLEANUP(file_close) struct open_file file;
    if (file_open(&file, worker, index, &ignored) && file_open_members(&file) &&
        members_seek(&file.members, member))
        take_member(&file);
    else
        worker_tell(worker, MESSAGE_FAILURE, "it could not be read again");
}

bool batch_work(void *context, struct pool_slot *slot)
{
    _Static_assert(sizeof(struct assignment) <= POOL_NOTE_SIZE,
                   "the assignment is the slot's note");
    struct batch *batch = context;
    struct worker worker = {batch, slot, (struct assignment *)slot->note};
    size_t file;

    batch->analysis.heartbeat = &slot->heartbeat;
    batch->analysis.progress = (struct progress){0};
    if (!analysis_start(&batch->analysis))
        return false;
    analysis_start_guard(&batch->analysis);
    if (slot->busy)
        take_again(&worker);
    for (bool first = !slot->busy;
         (first || may_go_on(&worker)) && (file = batch->claims->next_file++) < batch->files.count;
         first = false)
        take_file(&worker, file);
    help_with_archives(&worker);
    analysis_stop(&batch->analysis);
    return !worker.failed;
}
