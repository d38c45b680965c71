#include "cmd/collector/names/namer.h"

#include "cmd/collector/bugs/moves.h"
#include "cmd/collector/database/stored_body.h"
#include "cmd/collector/names/cores.h"
#include "cmd/collector/names/names.h"
#include "cmd/collector/pause.h"
#include "cmd/common/messages.h"
#include "cmd/index/index_folder.h"
#include "lib/base/clock.h"

/* Intake waits while a batch is stored. */
enum { BATCH_REPORTS = 128, BATCH_BYTES = 16 << 20 };
/* A helper that has been idle for so long gives its memory back. */
enum { IDLE_SECONDS = 60, CLEAN_UP_SECONDS = 60, SECONDS_AFTER_FAILURE = 10 };
static const double batch_seconds = 1, polling_seconds = 0.1;

struct job {
    int64_t occurrence, received;
    bool can_gain, has_core;
    struct buffer body;      /* as it was read */
    struct submission named; /* with no body if it has gained nothing */
};

struct batch {
    struct names *names;
    size_t count, bytes;
    struct job jobs[BATCH_REPORTS];
};

/* A build whose dwz file is there has all of its DWARF. */
static unsigned usable_contents(const struct store *store, const char *id)
{
    unsigned contents = stored_contents(store->folder, ANY_FILE, id);
    build_id_string supplement;

    return contents & HAS_DWARF && !stored_lacks_supplement(store->folder, id, supplement)
               ? contents | HAS_WHOLE_DWARF
               : contents;
}

static void queue_waiting_reports(struct database_writer *writer, void *changed_builds)
{
    JSON_FOR_EACH (build, changed_builds) {
        const struct sql_value *values =
            VALUES(TEXT(json_get_text(build, "id")), NUMBER(json_get_number(build, "contents")));
        database_run(&writer->database,
                     "INSERT OR IGNORE INTO naming_queue SELECT occurrence FROM builds"
                     " JOIN waits ON build = number WHERE id = ?1 AND ?2 & ~coalesce(contents, 0)",
                     values);
        database_run(&writer->database, "UPDATE builds SET contents = ?2 WHERE id = ?1", values);
    }
}

/* Queues the reports of builds that have gained files. It goes by the files on disk, so a kill
 * between adding a file and this step loses nothing. */
static bool compare_with_store(struct names *names, bool all_builds, struct inquest_error *error)
{
    AUTO_JSON json_object *changed = json_object_new_array(),
                          *builds = database_rows(
                              names_begin_reading(names),
                              all_builds ? "SELECT id, contents FROM builds"
                                         : "SELECT id, contents FROM builds WHERE contents IS NULL",
                              NULL);

    if (!names_end_reading(names, error))
        return false;
    JSON_FOR_EACH (build, builds) {
        const char *id = json_get_text(build, "id");
        unsigned contents = usable_contents(&names->store, id);
        if (json_get(build, "contents") && json_get_number(build, "contents") == contents)
            continue;
        if (contents)
            store_mark_used(&names->store, id);
        json_set_number(build, "contents", contents);
        json_append(changed, json_object_get(build));
    }
    return !json_count(changed) ||
           database_writer_transact(names->writer, queue_waiting_reports, changed, error);
}

static bool add_job(void *context, sqlite3_stmt *row)
{
    struct batch *batch = context;
    size_t size = (size_t)sqlite3_column_bytes(row, 4);

    if (batch->bytes > BATCH_BYTES)
        return true;
    struct job *job = &batch->jobs[batch->count++];
    job->occurrence = sqlite3_column_int64(row, 0);
    job->received = sqlite3_column_int64(row, 1);
    job->has_core = sqlite3_column_int(row, 2);
    job->can_gain = size && (job->has_core || sqlite3_column_int(row, 3));
    job->body = (struct buffer){malloc(size + 1), size};
    job->named.body = (struct buffer){0};
    batch->bytes += size;
    if (job->body.data && size)
        memcpy(job->body.data, sqlite3_column_blob(row, 4), size);
    return job->body.data;
}

static bool read_batch(struct batch *batch, struct inquest_error *error)
{
    database_visit(names_begin_reading(batch->names),
                   "SELECT queue.occurrence, received,"
                   " EXISTS (SELECT 1 FROM cores WHERE occurrence = queue.occurrence),"
                   " EXISTS (SELECT 1 FROM waits JOIN builds ON number = build"
                   " WHERE occurrence = queue.occurrence AND contents), body"
                   " FROM naming_queue AS queue LEFT JOIN reports USING (occurrence)"
                   " ORDER BY queue.occurrence DESC LIMIT ?",
                   VALUES(NUMBER(BATCH_REPORTS)), add_job, batch);
    return names_end_reading(batch->names, error);
}

static void empty_batch(struct batch *batch, size_t first)
{
    for (; batch->count > first; batch->count--) {
        buffer_deinit(&batch->jobs[batch->count - 1].body);
        submission_deinit(&batch->jobs[batch->count - 1].named);
    }
    batch->bytes = 0;
}

/* The helper only suggests builds. Each index is made from the stored file alone. */
static void note_unindexed(const struct names *names, char *build_ids)
{
    enum { MAX_SUGGESTIONS = 64 };
    char path[PATH_MAX];
    const char *id;

    snprintf(path, sizeof path, "%s/" INDEX_FOLDER, names->store.path);
    for (int i = 0; i < MAX_SUGGESTIONS && (id = strsep(&build_ids, " ")); i++) {
        AUTO_CLOSE int file = stored_open(names->store.folder, INQUEST_ARTIFACT_DEBUG_INFO, id);
        if (file >= 0)
            index_note_meeting(&(struct index_folder){path, names->index_mib}, file);
    }
}

/* False if the job has to be tried again later. A report that cannot be named stays as it is, and
 * goes on waiting for other files. */
static bool do_job(struct names *names, struct job *job, struct inquest_error *error)
{
    CLEANUP(parser_message_deinit) struct parser_message request = {JOB_NAME}, answer = {0};
    const struct buffer *before = request.parts, *after = answer.parts;

    if (stored_body_decompress(&job->body, &request.parts[0], error) &&
        (!job->has_core || cores_read(names, job->occurrence, &request.parts[1], error)) &&
        parser_run(&names->namer.parser, &request, &answer, error) == PARSER_DONE &&
        (!after->size ||
         (after->size == before->size && memcmp(after->data, before->data, after->size) == 0) ||
         submission_init(&job->named, *after, job->received, names->writer->rules, error))) {
        note_unindexed(names, answer.parts[1].data);
        return true;
    }
    if (error->kind == INQUEST_ERROR_SYSTEM || names->is_stopping)
        return false;
    complain("a report was left as it is, since it %s", error->message);
    return true;
}

static void store_job(struct database_writer *writer, const struct job *job)
{
    struct database *database = &writer->database;
    const struct sql_value *occurrence = VALUES(NUMBER(job->occurrence));

    /* The report may have been replaced, deleted or given a core since it was read. That change has
     * already updated the queue. */
    if (job->body.size &&
        !database_number(database,
                         "SELECT body = ?2 AND EXISTS (SELECT 1 FROM cores WHERE occurrence = ?1)"
                         " <= ?3 FROM reports WHERE occurrence = ?1",
                         VALUES(*occurrence, BLOB(job->body), NUMBER(job->has_core))))
        return;
    if (job->named.body.size &&
        database_number(database, "SELECT id = ?2 FROM occurrences WHERE number = ?1",
                        VALUES(*occurrence, REPORT_ID(job->named.id)))) {
        database_writer_replace(writer, job->occurrence, &job->named,
                                crash_may_be_misgrouped(database, job->occurrence));
        /* Keep the time of arrival, which retention goes by. */
        if (time(NULL) - job->received > CLEAN_UP_SECONDS)
            database_run(database, "UPDATE reports SET received = ?2 WHERE occurrence = ?1",
                         VALUES(*occurrence, NUMBER(job->received)));
    }
    database_run(database, "DELETE FROM naming_queue WHERE occurrence = ?", occurrence);
}

static void store_batch(struct database_writer *writer, void *context)
{
    const struct batch *batch = context;
    bool has_cores = false;

    for (const struct job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        store_job(writer, job);
        has_cores |= job->has_core;
    }
    /* A group that has gained crashes may now have too many cores. */
    if (has_cores)
        cores_trim(batch->names, &writer->database);
}

/* Sets how many reports it has dealt with. */
static bool name_some(struct batch *batch, size_t *done, struct inquest_error *error)
{
    double end = clock_seconds() + batch_seconds;
    bool ok = read_batch(batch, error);

    for (*done = 0; ok && *done < batch->count && (!*done || clock_seconds() < end); *done += ok) {
        *error = (struct inquest_error){0};
        ok = !batch->jobs[*done].can_gain || do_job(batch->names, &batch->jobs[*done], error);
    }
    empty_batch(batch, *done);
    struct inquest_error failure = {0};
    if (*done && !database_writer_transact(batch->names->writer, store_batch, batch, &failure))
        *error = failure;
    empty_batch(batch, 0);
    return ok && !failure.kind;
}

static void remove_unused_rows(struct database_writer *writer, void *names)
{
    database_run(&writer->database, "DELETE FROM builds WHERE waiting = 0", NULL);
    cores_trim(names, &writer->database);
}

void *namer_run(void *context)
{
    struct names *names = context;
    AUTO_FREE struct batch *batch = calloc(1, sizeof *batch);
    unsigned compared_version = names->store.version - 1;
    double pause = 0, last_work = 0, next_clean_up = 0;

    while (batch && pause_unless(&names->is_stopping, pause)) {
        unsigned version = names->store.version;
        bool is_due = clock_seconds() > next_clean_up;
        struct inquest_error error = {0};
        size_t done = 0;

        batch->names = names;
        if (version != compared_version || clock_seconds() > last_work + IDLE_SECONDS)
            parser_stop(&names->namer.parser);
        if (is_due)
            next_clean_up = clock_seconds() + CLEAN_UP_SECONDS;
        bool ok = (!is_due ||
                   database_writer_transact(names->writer, remove_unused_rows, names, &error)) &&
                  compare_with_store(names, version != compared_version, &error);
        if (ok)
            compared_version = version;
        /* If the store has changed meanwhile, the helper may not know of a file that reports were
         * just queued for. */
        if (ok && version == names->store.version)
            ok = name_some(batch, &done, &error);
        if (!ok && !names->is_stopping)
            complain("cannot name reports: %s", error.message);
        if (done)
            last_work = clock_seconds();
        pause = !ok                                       ? SECONDS_AFTER_FAILURE
                : done || version != names->store.version ? 0
                                                          : polling_seconds;
    }
    parser_stop(&names->namer.parser);
    return NULL;
}
