#include "cmd/collector/database/writer.h"

#include "cmd/collector/bugs/wipe.h"
#include "cmd/collector/database/crash_rows.h"
#include "cmd/collector/database/placement.h"
#include "cmd/collector/database/regroup.h"
#include "cmd/common/messages.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum { EXPIRED_AT_ONCE = 1000, FAILING_SECONDS = 60 };

/* How long regrouping may hold up new reports: once at the start, so that a small database is done
 * before it is shown, and then in each transaction. */
static const double first_regroup_seconds = 2, regroup_seconds = 0.05;

struct pending {
    const struct submission *submission;
    struct inquest_error *error;
    enum write_result result;
    bool is_done;
    struct pending *next;
};

bool database_writer_open(struct database_writer *writer, const char *folder,
                          struct retention retention, const struct rules *rules,
                          struct inquest_error *error)
{
    *writer = (struct database_writer){.retention = retention,
                                       .rules = rules,
                                       .folder = -1,
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .idle = PTHREAD_COND_INITIALIZER,
                                       .queue_end = &writer->queue};
    if (make_private_folder(folder))
        writer->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (writer->folder < 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot use the folder %s: %m", folder);
    if (flock(writer->folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "another collector is using %s; name another folder with --data", folder);
    if (!database_open(&writer->database, folder, DATABASE_WRITER, error))
        return false;
    database_begin(&writer->database);
    regroup_if_signer_changed(&writer->database, writer->rules);
    if (!database_end(&writer->database, error))
        return false;

    double end = clock_seconds() + first_regroup_seconds;
    writer->is_regrouping = true;
    while (database_writer_maintain(writer) && writer->is_regrouping && clock_seconds() < end)
        ;
    if (writer->is_regrouping)
        complain(
            "the stored reports are being signed again; groups will change until that is done");
    return true;
}

void database_writer_close(struct database_writer *writer)
{
    database_close(&writer->database);
    cleanup_close(&writer->folder);
}

static int64_t place(struct database_writer *writer, const struct submission *new)
{
    struct placement placement = placement_find(&writer->database, new);

    if (placement.affects_others)
        writer->is_regrouping = true;
    return placement.group;
}

static int trim_group(struct database_writer *writer, int64_t group)
{
    int64_t stored = database_number(
        &writer->database, "SELECT stored FROM groups WHERE number = ?", VALUES(NUMBER(group)));

    if (!writer->retention.per_group || stored <= writer->retention.per_group)
        return 0;
    return database_run(
        &writer->database,
        "DELETE FROM reports WHERE occurrence IN (SELECT occurrence FROM report_order"
        " WHERE group_number = ? ORDER BY time, occurrence LIMIT min(?, ?))",
        VALUES(NUMBER(group), NUMBER(stored - writer->retention.per_group),
               NUMBER(EXPIRED_AT_ONCE)));
}

static void keep_report(struct database_writer *writer, int64_t occurrence, int64_t group,
                        const struct submission *new)
{
    database_run(&writer->database, "INSERT INTO reports VALUES (?, ?, ?, ?)",
                 VALUES(NUMBER(occurrence), NUMBER(group), NUMBER(time(NULL)), BLOB(new->body)));
    waits_add(&writer->database, occurrence, &new->needed);
    trim_group(writer, group);
}

static void add_first(struct database_writer *writer, const struct submission *new)
{
    int64_t group = place(writer, new);

    keep_report(writer, crash_row_add(&writer->database, new, group), group, new);
}

void database_writer_replace(struct database_writer *writer, int64_t occurrence,
                             const struct submission *submission, bool was_misgrouped)
{
    struct database *database = &writer->database;
    int64_t group = place(writer, submission);

    database_run(database, "DELETE FROM reports WHERE occurrence = ?", VALUES(NUMBER(occurrence)));
    crash_row_update(database, occurrence, submission);

    int64_t left =
        database_number(database, "SELECT group_number FROM occurrences WHERE number = ?",
                        VALUES(NUMBER(occurrence)));
    regroup_move(database, occurrence, group, was_misgrouped);
    /* The expired crashes of that group may follow now. */
    if (left != group && database_number(database, "SELECT stored = 0 FROM groups WHERE number = ?",
                                         VALUES(NUMBER(left))))
        writer->is_regrouping = true;
    keep_report(writer, occurrence, group, submission);
    if (database_number(database, "SELECT stored FROM groups WHERE number = ? AND described_by = ?",
                        VALUES(NUMBER(left), NUMBER(occurrence))))
        regroup_describe_again(database, writer->rules, left);
}

static enum write_result apply(struct database_writer *writer, const struct submission *new)
{
    AUTO_JSON json_object *old =
        database_row(&writer->database, "SELECT number, richness FROM occurrences WHERE id = ?",
                     VALUES(REPORT_ID(new->id)));

    if (!old) {
        add_first(writer, new);
        return WRITE_ADDED;
    }
    if (new->richness > json_get_number(old, "richness")) {
        database_writer_replace(writer, json_get_number(old, "number"), new, false);
        return WRITE_REPLACED;
    }
    /* A storm's count can grow after its report has been sent. */
    database_run(&writer->database,
                 "UPDATE occurrences SET count = ?1 WHERE number = ?2 AND count < ?1",
                 VALUES(NUMBER(new->count), NUMBER(json_get_number(old, "number"))));
    return WRITE_DUPLICATE;
}

/* Called with the lock held. It is released while writing, so that the next batch can gather. */
static void write_queue(struct database_writer *writer)
{
    struct pending *batch = writer->queue;
    struct inquest_error error;

    writer->queue = NULL;
    writer->queue_end = &writer->queue;
    writer->is_writing = true;
    pthread_mutex_unlock(&writer->lock);

    bool was_regrouping = writer->is_regrouping;
    database_begin(&writer->database);
    for (struct pending *each = batch; each; each = each->next)
        each->result = apply(writer, each->submission);
    /* One round of regrouping is usually enough, so the sender sees the final groups. */
    if (writer->is_regrouping && !was_regrouping)
        writer->is_regrouping = regroup_some(&writer->database, writer->rules, regroup_seconds);
    bool stored = database_end(&writer->database, &error);

    pthread_mutex_lock(&writer->lock);
    if (!stored && !writer->failed_at)
        complain("cannot store reports: %s", error.message);
    writer->failed_at = stored ? 0 : time(NULL);
    for (struct pending *each = batch; each; each = each->next) {
        each->is_done = true;
        if (!stored) {
            each->result = WRITE_FAILED;
            *each->error = error;
        }
    }
    writer->is_writing = false;
    pthread_cond_broadcast(&writer->idle);
}

/* The thread that finds the database free writes the reports of all waiting threads, so that they
 * share one sync of the disk. */
enum write_result database_writer_add(struct database_writer *writer,
                                      const struct submission *submission,
                                      struct inquest_error *error)
{
    struct pending pending = {submission, error};

    pthread_mutex_lock(&writer->lock);
    *writer->queue_end = &pending;
    writer->queue_end = &pending.next;
    while ((writer->is_writing || writer->waiting_turns) && !pending.is_done)
        pthread_cond_wait(&writer->idle, &writer->lock);
    if (!pending.is_done)
        write_queue(writer);
    pthread_mutex_unlock(&writer->lock);
    return pending.result;
}

static int expire_some(struct database_writer *writer)
{
    struct database *database = &writer->database;
    int64_t oldest = time(NULL) - (int64_t)writer->retention.days * 86400;
    int removed = 0;

    if (writer->retention.days)
        removed = database_run(database,
                               "DELETE FROM reports WHERE occurrence IN"
                               " (SELECT occurrence FROM reports WHERE received < ? LIMIT ?)",
                               VALUES(NUMBER(oldest), NUMBER(EXPIRED_AT_ONCE)));
    if (removed || !writer->retention.per_group)
        return removed;
    /* Only after the limit has been lowered is any group over it. */
    return trim_group(writer, database_number(database,
                                              "SELECT number FROM groups"
                                              " WHERE count > ?1 AND stored > ?1 LIMIT 1",
                                              VALUES(NUMBER(writer->retention.per_group))));
}

static void lock_when_idle(struct database_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->waiting_turns++;
    while (writer->is_writing)
        pthread_cond_wait(&writer->idle, &writer->lock);
    if (!--writer->waiting_turns)
        pthread_cond_broadcast(&writer->idle);
}

bool database_writer_wipe(struct database_writer *writer, struct inquest_error *error)
{
    lock_when_idle(writer);
    bool is_wiped = wipe_deleted(&writer->database, error);
    pthread_mutex_unlock(&writer->lock);
    return is_wiped;
}

bool database_writer_transact(struct database_writer *writer,
                              void (*work)(struct database_writer *writer, void *context),
                              void *context, struct inquest_error *error)
{
    lock_when_idle(writer);
    bool was_regrouping = writer->is_regrouping;
    database_begin(&writer->database);
    work(writer, context);
    bool is_stored = database_end(&writer->database, error);
    if (!is_stored)
        writer->is_regrouping = was_regrouping;
    pthread_mutex_unlock(&writer->lock);
    return is_stored;
}

static void maintain_some(struct database_writer *writer, void *has_more)
{
    *(bool *)has_more = writer->is_regrouping || expire_some(writer);
    if (writer->is_regrouping)
        writer->is_regrouping = regroup_some(&writer->database, writer->rules, regroup_seconds);
}

bool database_writer_maintain(struct database_writer *writer)
{
    struct inquest_error error;
    bool has_more;

    if (!writer->is_regrouping && !database_writer_wipe(writer, &error))
        complain("cannot wipe deleted reports from the database's file: %s", error.message);
    if (database_writer_transact(writer, maintain_some, &has_more, &error))
        return has_more;
    complain("cannot %s reports: %s", writer->is_regrouping ? "regroup" : "remove old",
             error.message);
    return false;
}

bool database_writer_is_failing(struct database_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool is_failing = writer->failed_at > time(NULL) - FAILING_SECONDS;
    pthread_mutex_unlock(&writer->lock);
    return is_failing;
}
