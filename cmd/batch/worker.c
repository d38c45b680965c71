/* A worker takes files, and members of archives, until there are none left. Its session lasts all
 * that time, so each build's tables are made once. */
#include "cmd/batch/archive.h"
#include "cmd/batch/batch.h"
#include "cmd/saved_reports.h"
#include "report/resymbolize.h"
#include "report/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { RETIREMENT_KIB = 144 << 10, MAX_IDLE_MILLISECONDS = 2000 };

struct worker {
    struct batch *batch;
    struct pool_slot *slot;
    struct assignment *assignment;
    long first_peak_kib;
    bool failed;
};

/* A file or a member: one of `fd` and `reader` is set. */
struct item {
    int fd;
    struct inquest_reader reader;
    struct timespec changed;
};

static void tell(struct worker *worker, enum message_kind kind, const char *path,
                 json_object *document, const char *text)
{
    const char *hash = json_get_text_or(json_get(document, "signature"), "hash", ""),
               *id = json_get_text_or(document, "id", "");
    size_t size = text ? strlen(text) : 0;
    char letter = (char)kind;

    if (document)
        text = json_serialize(document, &size);
    struct iovec parts[] = {{&letter, 1},
                            {(char *)path, strlen(path) + 1},
                            {(char *)hash, strlen(hash) + 1},
                            {(char *)id, strlen(id) + 1},
                            {(char *)text, size}};
    worker->failed |= !pool_send(worker->slot, parts, LENGTH(parts));
}

static void tell_report(struct worker *worker, json_object *report, const struct item *item,
                        bool is_kept)
{
    const char *path = worker->assignment->path;

    if (!json_get_text(report, "source"))
        json_set_text(report, "source", path);
    tell(worker, MESSAGE_REPORT, json_get_text_or(report, "source", ""), report, NULL);
    if (!is_kept)
        worker->failed |= !findings_keep(&worker->batch->findings, report, path, &item->changed);
}

static bool take_recalled(struct worker *worker, const struct item *item)
{
    AUTO_JSON json_object *report =
        findings_recall(&worker->batch->findings, worker->assignment->path, &item->changed);

    if (!report)
        return false;
    int64_t richness = report_richness(report);
    analysis_refresh(&worker->batch->analysis, report);
    tell_report(worker, report, item,
                richness == report_richness(report) && !worker->batch->findings.delivery.url);
    return true;
}

static bool take_core(struct worker *worker, const struct item *item, struct inquest_error *error)
{
    struct analysis *analysis = &worker->batch->analysis;
    AUTO_PROCESS struct inquest_process *process =
        item->reader.read ? inquest_open_reader(analysis->session, &item->reader, error)
                          : inquest_open_fd(analysis->session, item->fd, error);
    AUTO_JSON json_object *report = process ? analysis_report(analysis, process) : NULL;

    if (report)
        tell_report(worker, report, item, false);
    else if (process)
        *error = (struct inquest_error){INQUEST_ERROR_SYSTEM, "out of memory"};
    return report;
}

struct json_item {
    struct worker *worker;
    const struct item *item;
};

static bool take_document(void *context, json_object *document, struct inquest_error *error)
{
    struct json_item *self = context;

    if (json_get(document, "groups")) {
        if (!summary_check(document, error))
            return false;
        tell(self->worker, MESSAGE_SUMMARY, "", document, NULL);
        return true;
    }
    if (!report_check(document, error))
        return false;
    analysis_refresh(&self->worker->batch->analysis, document);
    tell_report(self->worker, document, self->item, false);
    return true;
}

static bool take_json(struct worker *worker, const struct item *item, struct inquest_error *error)
{
    struct json_item context = {worker, item};

    if (item->reader.read)
        return item->reader.rewind(item->reader.context) &&
               json_read_each(&item->reader, take_document, &context, error);
    return lseek(item->fd, 0, SEEK_SET) == 0 &&
           json_read_each_fd(item->fd, take_document, &context, error);
}

/* False if it is none of ours. */
static bool take(struct worker *worker, const struct item *item)
{
    struct inquest_error error = {0};

    if (take_recalled(worker, item) || take_core(worker, item, &error) ||
        (error.kind == INQUEST_ERROR_NOT_A_CORE && take_json(worker, item, &error)))
        return true;
    if (error.kind != INQUEST_ERROR_NOT_A_CORE)
        tell(worker, MESSAGE_FAILURE, worker->assignment->path, NULL, error.message);
    return error.kind != INQUEST_ERROR_NOT_A_CORE;
}

static void assign(struct worker *worker, size_t file, const struct members *members)
{
    struct assignment *assignment = worker->assignment;

    assignment->file = file;
    assignment->is_member = members;
    assignment->member = members ? members->index : 0;
    snprintf(assignment->path, sizeof assignment->path, "%s%s%s", worker->batch->files.items[file],
             members ? ":" : "", members ? members_name(members) : "");
    worker->slot->heartbeat++;
    worker->slot->busy = true;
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

static void take_member(struct worker *worker, size_t file, struct members *members)
{
    struct item item = {-1, members_reader(members)};
    struct stat status;

    if (!members_name(members))
        return;
    if (stat(members->path, &status) == 0)
        item.changed = status.st_mtim;
    assign(worker, file, members);
    if (batch_in_shard(worker->batch, worker->assignment->path) && !take(worker, &item))
        tell(worker, MESSAGE_PASSED_OVER, "", NULL, NULL);
    assign(worker, file, NULL);
}

static void take_members(struct worker *worker, size_t file, struct members *members)
{
    struct file_claim *claim = &worker->batch->claims->files[file];
    const char *error = NULL;

    while (members_seek(members, claim->next_member++, &error)) {
        take_member(worker, file, members);
        if (!may_go_on(worker))
            return;
    }
    if (atomic_exchange(&claim->is_open_archive, false))
        worker->batch->claims->files_done++;
    if (error && batch_in_shard(worker->batch, members->path))
        tell(worker, MESSAGE_FAILURE, members->path, NULL, error);
}

static void take_file(struct worker *worker, size_t file)
{
    struct batch *batch = worker->batch;
    const char *path = batch->files.items[file];
    CLEANUP(members_close) struct members members = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_ours = batch_in_shard(batch, path), taken = false;
    struct stat status;

    assign(worker, file, NULL);
    if (is_ours && (taken = fd < 0 || fstat(fd, &status) != 0))
        tell(worker, MESSAGE_FAILURE, path, NULL, strerror(errno));
    else if (is_ours)
        taken = take(worker, &(struct item){.fd = fd, .changed = status.st_mtim});
    if (!taken && members_open(&members, path)) {
        batch->claims->files[file].is_open_archive = true;
        return take_members(worker, file, &members);
    }
    batch->claims->files_done++;
    if (!taken && is_ours)
        tell(worker, MESSAGE_PASSED_OVER, "", NULL, NULL);
}

static void join_archive(struct worker *worker, size_t file)
{
    CLEANUP(members_close) struct members members;

    assign(worker, file, NULL);
    if (members_open(&members, worker->batch->files.items[file]))
        take_members(worker, file, &members);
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
    struct assignment assignment = *worker->assignment;
    CLEANUP(members_close) struct members members = {0};
    const char *error;

    worker->slot->retiring = true;
    if (!assignment.is_member)
        take_file(worker, assignment.file);
    else if (members_open(&members, worker->batch->files.items[assignment.file]) &&
             members_seek(&members, assignment.member, &error))
        take_member(worker, assignment.file, &members);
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
