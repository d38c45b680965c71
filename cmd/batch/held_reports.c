#include "cmd/batch/held_reports.h"

#include "cmd/analyze/origin/origin.h"
#include "cmd/batch/batch.h"
#include "cmd/batch/saved_reports.h"
#include "cmd/common/messages.h"
#include "lib/base/bisect.h"
#include "report/json_read.h"
#include "report/report.h"

#include <string.h>
#include <zstd.h>

enum { MAX_RECORDS_SIZE = 512 << 20 };

void held_reports_deinit(struct held_reports *held)
{
    ARRAY_FOR_EACH (report, &held->reports)
        free(report->storage);
    free(held->reports.items);
    json_object_put(held->records);
    json_object_put(held->losses);
    *held = (struct held_reports){0};
}

static int compare_places(const struct member_place *a, const struct member_place *b)
{
    return COMPARE(a->file, b->file) ?: COMPARE(a->member, b->member) ?: COMPARE(a->within, b->within);
}

static int compare_reports(const void *left, const void *right)
{
    const struct held_report *a = left, *b = right;
    return compare_places(&a->message.head.place, &b->message.head.place);
}

static size_t index_from(const struct held_reports *held, const struct member_place *place)
{
    return COUNT_LEADING(held->reports.count, i,
                         compare_places(&held->reports.items[i].message.head.place, place) < 0);
}

static struct held_report *find_stale(const struct held_reports *held,
                                      const struct member_place *place)
{
    size_t index = index_from(held, place);
    struct held_report *report = index < held->reports.count ? &held->reports.items[index] : NULL;

    return report && report->is_stale && compare_places(&report->message.head.place, place) == 0
               ? report
               : NULL;
}

bool held_reports_is_stale(const struct held_reports *held, const struct member_place *place)
{
    return find_stale(held, place);
}

const struct held_report *held_reports_next_stale(const struct held_reports *held, size_t file,
                                                  uint64_t member)
{
    for (size_t i = index_from(held, &(struct member_place){file, member});
         i < held->reports.count && held->reports.items[i].message.head.place.file == file; i++)
        if (held->reports.items[i].is_stale)
            return &held->reports.items[i];
    return NULL;
}

/* Of two texts for one path the lesser stays, so that it does not matter which came first. */
static bool keep_text(json_object **texts, const char *path, const char *text)
{
    const char *other = json_get_text(*texts, path);

    return (other && strcmp(other, text) <= 0) ||
           ((*texts || (*texts = json_object_new_object())) &&
            json_object_object_add(*texts, path, json_object_new_string(text)) == 0);
}

bool held_reports_add(struct batch *batch, const struct message *message)
{
    struct held_reports *held = &batch->held;
    struct held_report report = {0};

    held->size += message->size;
    if (message->head.kind == MESSAGE_LOST_BINARY)
        return keep_text(&held->losses, batch->files.items[message->head.place.file],
                         message->body);
    if (message->head.kind == MESSAGE_RECORD)
        return held->size > MAX_RECORDS_SIZE ||
               keep_text(&held->records, message->path, message->body);
    if (!(report.storage = message_copy(message, &report.message)))
        return false;
    struct held_report *stale = batch->is_rereading ? find_stale(held, &message->head.place) : NULL;
    if (stale) {
        free(stale->storage);
        *stale = report;
    } else if (batch->is_rereading || !ARRAY_PUSH(&held->reports, report)) {
        free(report.storage);
        return batch->is_rereading;
    }
    return true;
}

/* The message with its body as text, which the caller frees. NULL when out of memory. */
static char *expand(const struct held_report *held, struct message *expanded)
{
    size_t size = ZSTD_getFrameContentSize(held->message.body, held->message.body_size);
    char *text = size < MAX_DOCUMENT_SIZE ? calloc(size + 1, 1) : NULL;

    *expanded = held->message;
    expanded->body = text;
    expanded->body_size = size;
    if (text)
        ZSTD_decompress(text, size, held->message.body, held->message.body_size);
    return text;
}

static bool missed_a_binary(const struct binary_store *store, const struct held_report *held)
{
    size_t archive = held->message.head.place.file, seen = held->message.head.binaries_seen;
    struct message message;

    if (binary_store_latest(store, archive, ANY_BINARY) <= seen)
        return false;
    if (binary_store_latest(store, archive, UNTIED_BINARY) > seen)
        return true;
    AUTO_FREE char *text = expand(held, &message);
    AUTO_JSON json_object *report = text ? message_parse_body(&message) : NULL;
    json_object *modules = json_get(report, "modules");
    JSON_FOR_EACH (module, modules)
        if (binary_store_latest(store, archive, json_get_text_or(module, "build_id", ANY_BINARY)) >
            seen)
            return true;
    return !report;
}

bool held_reports_mark_stale(struct batch *batch)
{
    bool is_any_stale = false;

    binary_store_refresh(&batch->binaries);
    ARRAY_SORT(&batch->held.reports, compare_reports);
    ARRAY_FOR_EACH (report, &batch->held.reports)
        is_any_stale |= report->is_stale = missed_a_binary(&batch->binaries, report);
    return is_any_stale;
}

static bool release(struct batch *batch, const struct held_report *held)
{
    const struct message_head *head = &held->message.head;
    const char *loss = json_get_text(batch->held.losses, batch->files.items[head->place.file]);
    bool may_change = loss || batch->held.records;
    struct findings *findings = &batch->findings;
    struct message message;
    AUTO_FREE char *text = expand(held, &message);

    if (held->is_stale)
        tally_add_failure(&findings->tally, message.path,
                          "it could not be read again with the binaries that follow it");
    if (text && !may_change && !findings->upload.url) {
        message_tally(&message, NULL, &findings->tally);
        return true;
    }
    AUTO_JSON json_object *report = text ? message_parse_body(&message) : NULL;
    if (!report) {
        complain("out of memory");
        return false;
    }
    origin_add_from_records(report, message.path, head->name_offset, batch->held.records);
    if (loss)
        report_add_warning(report, "unreadable-file", loss);
    message_tally(&message, report, &findings->tally);
    struct report_origin origin = {head->place.within, head->digest,
                                   batch->analysis.options.sysroot};
    return (!may_change || saved_report_keep(findings, report, message.path, &origin)) &&
           saved_report_spool(findings, report);
}

bool held_reports_release(struct batch *batch)
{
    bool ok = true;

    ARRAY_FOR_EACH (report, &batch->held.reports)
        ok = ok && release(batch, report);
    held_reports_deinit(&batch->held);
    return ok;
}
