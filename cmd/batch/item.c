#include "cmd/batch/item.h"

#include "cmd/analyze/origin/origin.h"
#include "cmd/batch/neighbours.h"
#include "cmd/batch/path_names.h"
#include "cmd/batch/saved_reports.h"
#include "report/json_read.h"
#include "report/report.h"
#include "report/richness.h"

#include <string.h>
#include <sys/param.h>
#include <zstd.h>

/* A core whose first bytes are damaged looks like any other data, until a checksum is reached. */
enum { MAX_VERIFIED_SIZE = 16 << 20 };

static struct message message_about_item(const struct worker *worker, enum message_kind kind)
{
    return (struct message){{kind, .place = {worker->assignment->file, worker->assignment->member}},
                            worker->assignment->path};
}

void worker_send(struct worker *worker, enum message_kind kind, const char *text)
{
    struct message message = message_about_item(worker, kind);

    if (worker->is_quiet && kind != MESSAGE_RECORD && kind != MESSAGE_LOST_BINARY)
        return;
    message.body = text;
    message.body_size = text ? strlen(text) : 0;
    worker->failed |= !message_send(worker->slot, &message);
}

static bool has_whole_stack(json_object *report)
{
    json_object *threads = json_get(report, "threads");
    json_object *first = json_count(threads) ? json_object_array_get_idx(threads, 0) : NULL;

    return strcmp(json_get_text_or(first, "end", ""), "outermost") == 0;
}

/* Why the report may be in the wrong group, for a fault of the core itself; or NULL. */
static const char *why_group_is_unsure(json_object *report)
{
    json_object *warnings = json_get(report, "warnings");

    JSON_FOR_EACH (warning, warnings) {
        const char *code = json_get_text_or(warning, "code", "");
        if (strcmp(code, "damaged-stream") == 0 || strcmp(code, "damaged-notes") == 0 ||
            strcmp(code, "zeroed-end") == 0)
            return json_get_text_or(warning, "message", "it is damaged");
        if (strcmp(code, "truncated") == 0 && !has_whole_stack(report))
            return "this core is truncated within the crashed thread's stack, so its group is a "
                   "guess";
    }
    return NULL;
}

static struct message message_with_report(const struct worker *worker, json_object *report)
{
    struct message message = message_about_item(worker, MESSAGE_REPORT);

    if (!json_get_text(report, "source"))
        json_set_text(report, "source", worker->assignment->path);
    message.head.repeats = json_get_number(report, "repeats");
    message.head.time = crash_time_of(report);
    message.hash = json_get_text(json_get(report, "signature"), "hash");
    message.id = json_get_text(report, "id");
    message.doubt = why_group_is_unsure(report);
    message.body = json_serialize(report, &message.body_size);
    return message;
}

static void send_report(struct worker *worker, json_object *report)
{
    struct message message = message_with_report(worker, report);

    message.path = json_get_text(report, "source");
    worker->failed |= !message_send(worker->slot, &message);
}

static void hold_report(struct worker *worker, const struct item *item, json_object *report,
                        const struct report_origin *origin, size_t binaries_seen)
{
    struct message message = message_with_report(worker, report);
    size_t length = strlen(message.path), capacity = ZSTD_compressBound(message.body_size);
    AUTO_FREE char *packed = malloc(capacity);

    message.head.kind = MESSAGE_HELD_REPORT;
    message.head.place.within = item->place;
    message.head.binaries_seen = binaries_seen;
    message.head.name_offset = length - MIN(length, strlen(basename(item->name)));
    message.head.digest = origin->digest;
    message.body_size =
        packed ? ZSTD_compress(packed, capacity, message.body, message.body_size, 1) : 0;
    message.body = packed;
    worker->failed |=
        !packed || ZSTD_isError(message.body_size) || !message_send(worker->slot, &message);
}

static void save_report(struct worker *worker, json_object *report,
                        const struct report_origin *origin)
{
    worker->failed |=
        !saved_report_write(&worker->batch->findings, report, worker->assignment->path, origin);
}

static struct report_origin origin_of(const struct worker *worker, const struct item *item)
{
    return (struct report_origin){item->place, worker->batch->settings ^ item->file_digest,
                                  worker->batch->analysis.options.sysroot};
}

static bool reuse_saved_report(struct worker *worker, const struct item *item)
{
    struct batch *batch = worker->batch;
    struct report_origin origin = origin_of(worker, item);
    AUTO_JSON json_object *report =
        saved_report_read(&batch->findings, worker->assignment->path, &origin);
    AUTO_JSON json_object *renamed = NULL;

    if (!report || json_object_deep_copy(report, &renamed, NULL) != 0)
        return false;
    /* A file that gives more names can give another stack too, and only the core can tell. */
    analysis_refresh(&batch->analysis, renamed);
    worker->session_files.were_sought = true;
    if (report_richness(renamed) != report_richness(report))
        return false;
    if (item->archive) {
        hold_report(worker, item, report, &origin, 0);
        return true;
    }
    send_report(worker, report);
    if (batch->findings.upload.url)
        save_report(worker, report, &origin);
    return true;
}

static bool analyse_core(struct worker *worker, const struct item *item,
                         struct inquest_error *error)
{
    struct analysis *analysis = &worker->batch->analysis;
    struct report_origin origin = origin_of(worker, item);
    AUTO_PROCESS struct inquest_process *process =
        item->archive ? inquest_open_reader(analysis->session, &item->reader, error)
                      : inquest_open_fd(analysis->session, item->fd, error);
    AUTO_JSON json_object *report = process ? analysis_report(analysis, process) : NULL;

    worker->session_files.were_sought |= process != NULL;
    if (!report)
        return process && error_no_memory(error);
    if (!item->archive) {
        origin_add_from_disk(report, process, item->name, item->fd);
        send_report(worker, report);
        save_report(worker, report, &origin);
        return true;
    }
    origin_add_from_file(report, process,
                         &(struct core_file){item->name, members_modified(item->archive),
                                             members_attribute, item->archive});
    if (item->archive->damage.kind)
        report_add_warning(report, "damaged-stream", item->archive->damage.message);
    hold_report(worker, item, report, &origin, worker->session_files.latest);
    /* Saved at once, so that an interruption does not lose the work. */
    worker->failed |=
        !saved_report_keep(&worker->batch->findings, report, worker->assignment->path, &origin);
    return true;
}

struct documents {
    struct worker *worker;
    struct report_origin origin;
};

/* Other programs write a "schema" and "groups" too. */
static bool is_summary(json_object *document)
{
    json_object *groups = json_get(document, "groups");

    return json_count(groups) ? json_get(json_object_array_get_idx(groups, 0), "signature") != NULL
                              : groups && json_get(document, "failures");
}

static bool read_document(void *context, json_object *document, struct inquest_error *error)
{
    struct documents *documents = context;
    struct worker *worker = documents->worker;

    if (is_summary(document)) {
        if (!summary_check(document, error))
            return false;
        size_t size;
        worker_send(worker, MESSAGE_SUMMARY, json_serialize(document, &size));
        return true;
    }
    if (!report_check(document, error)) {
        if (error->kind == INQUEST_ERROR_NOT_A_CORE && json_get(document, "crash") &&
            json_get(json_get(document, "signature"), "hash"))
            error_set(error, INQUEST_ERROR_DAMAGED,
                      "it is a report, but its schema, id, signature or threads are damaged");
        return false;
    }
    /* A stored report is not read twice, so it gets nothing that depends on the order of members.
     */
    if (!neighbours_use(worker, false))
        return error_no_memory(error);
    worker->session_files.were_sought = true;
    saved_report_unstamp(document);
    analysis_refresh(&worker->batch->analysis, document);
    send_report(worker, document);
    save_report(worker, document, &documents->origin);
    documents->origin.place++;
    worker->slot->heartbeat++;
    return true;
}

static bool read_json(struct worker *worker, const struct item *item, struct inquest_error *error)
{
    struct documents documents = {worker, {item->place}};
    struct inquest_error as_json = *error;

    if (item->archive ? item->reader.rewind(item->reader.context) &&
                            json_read_each(&item->reader, read_document, &documents, &as_json)
                      : json_read_each_fd(item->fd, read_document, &documents, &as_json))
        return true;
    if (as_json.kind != INQUEST_ERROR_NOT_A_CORE)
        *error = as_json;
    return false;
}

bool item_read(struct worker *worker, const struct item *item, struct inquest_error *error)
{
    if (!neighbours_use(worker, item->archive))
        return error_no_memory(error);
    if (worker->batch->is_rereading)
        return analyse_core(worker, item, error);
    return reuse_saved_report(worker, item) || analyse_core(worker, item, error) ||
           (error->kind == INQUEST_ERROR_NOT_A_CORE && read_json(worker, item, error));
}

bool item_may_be_passed_over(const struct item *item, struct content *content,
                             const struct inquest_error *as_archive, struct inquest_error *error)
{
    bool has_checksum =
        content->is_compressed || (item->archive && members_have_checksums(item->archive));
    struct inquest_error stream;

    if (as_archive->kind)
        *error = *as_archive;
    if (error->kind != INQUEST_ERROR_NOT_A_CORE)
        return false;
    if (content->format.kind == FORMAT_UNREADABLE)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "this is %s, which inquest cannot open; copy the cores out of it",
                         content->format.description);
    if (content->seems_all_zeros && item->archive && members_hide_zeroed_end(item->archive))
        return error_set(error, INQUEST_ERROR_DAMAGED,
                         "it is only zeros, so its archive may be an unfinished download");
    /* A log that is cut short is still a log. */
    if (has_checksum && content->format.kind != FORMAT_TEXT &&
        !content_verify(content, MAX_VERIFIED_SIZE, &stream)) {
        *error = stream;
        return stream.kind == INQUEST_ERROR_NOT_A_CORE;
    }
    const char *named_like = name_contradicted_by(item->name, content);
    return !named_like || error_set(error, INQUEST_ERROR_DAMAGED, "it is named like %s, but is %s",
                                    named_like, content->format.description);
}
