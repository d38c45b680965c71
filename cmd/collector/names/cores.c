#include "cmd/collector/names/cores.h"

#include "cmd/collector/database/stored_body.h"
#include "cmd/upload/protocol.h"
#include "lib/base/error.h"

#include <sys/param.h>

enum { MAX_CORE_SIZE = 64 << 20 };

struct new_core {
    struct names *names;
    const char *id;
    size_t size;
    struct buffer body;
    build_id_string program;
    struct needed_builds needed;
    bool is_kept;
};

/* Cores are few, so each query starts from them. */
#define CORES "cores CROSS JOIN occurrences AS owner ON owner.number = cores.occurrence"

/* The crash's number if its core is wanted, else 0. A group that has reached its limit still wants
 * a core of a version that it has no core of. */
static int64_t find_crash_wanting_core(const struct names *names, struct database *database,
                                       const char *id)
{
    return database_number(
        database,
        "SELECT number FROM occurrences AS this JOIN reports ON reports.occurrence = number"
        " WHERE id = ?1 AND ?2 AND number NOT IN (SELECT occurrence FROM cores)"
        " AND (SELECT count(*) < ?2 OR NOT max(owner.version IS this.version) FROM " CORES
        " WHERE owner.group_number = this.group_number)",
        VALUES(REPORT_ID(id), NUMBER(names->cores_per_group)));
}

void cores_trim(const struct names *names, struct database *database)
{
    database_run(database,
                 "DELETE FROM cores WHERE NOT EXISTS"
                 " (SELECT 1 FROM reports WHERE reports.occurrence = cores.occurrence)",
                 NULL);
    /* Under the limit on size, every group keeps its newest before any keeps a second. */
    database_run(database,
                 "DELETE FROM cores WHERE occurrence IN (SELECT occurrence FROM"
                 " (SELECT occurrence, place, sum(bytes) OVER (ORDER BY place, occurrence DESC)"
                 " AS total FROM (SELECT occurrence, length(body) AS bytes, row_number() OVER"
                 " (PARTITION BY group_number ORDER BY occurrence DESC) AS place FROM " CORES "))"
                 " WHERE place > ? OR total > ?)",
                 VALUES(NUMBER(names->cores_per_group), NUMBER((int64_t)names->cores_mib << 20)));
}

bool cores_read(struct names *names, int64_t occurrence, struct buffer *core,
                struct inquest_error *error)
{
    AUTO_BUFFER struct buffer body =
        database_blob(names_begin_reading(names), "SELECT body FROM cores WHERE occurrence = ?",
                      VALUES(NUMBER(occurrence)));

    return names_end_reading(names, error) &&
           (!body.size || stored_body_decompress(&body, core, error));
}

static void reply(struct request *request, bool is_kept)
{
    fprintf(request_reply(request, is_kept ? MHD_HTTP_CREATED : MHD_HTTP_OK, TYPE_JSON),
            "{\"id\":\"%s\",\"status\":\"%s\"}\n", request->hash_or_id,
            is_kept ? "stored" : "not-wanted");
}

/* The report's JSON. False, with the request answered, if its core is not wanted. */
static bool read_report_wanting_core(struct request *request, struct buffer *json)
{
    struct names *names = request->collector->names;
    struct database *database = names_begin_reading(names);
    int64_t occurrence = find_crash_wanting_core(names, database, request->hash_or_id);
    AUTO_BUFFER struct buffer body =
        database_blob(database, "SELECT body FROM reports WHERE occurrence = ?",
                      VALUES(NUMBER(json ? occurrence : 0)));
    struct inquest_error error;

    if (!names_end_reading(names, &error) ||
        (body.size && !stored_body_decompress(&body, json, &error)))
        return request_refuse(request, &error);
    if (!occurrence)
        reply(request, false);
    return occurrence;
}

bool core_check_headers(struct request *request)
{
    uint64_t limit = MIN(MAX_CORE_SIZE, request->collector->max_report);

    if (!request_require_length(request, "a core"))
        return false;
    if (request_content_length(request) > limit)
        return request_fail(request, HTTP_TOO_LARGE,
                            "the core is larger than this collector's limit of %u MiB",
                            (unsigned)(limit >> 20));
    return read_report_wanting_core(request, NULL);
}

/* One at a time, like the files that are sent. */
static bool check_core(struct new_core *core, const struct parser_message *job,
                       struct inquest_error *error)
{
    CLEANUP(parser_message_deinit) struct parser_message answer = {0};
    struct store *store = &core->names->store;
    struct parser parser = {store->parser_argv};
    struct inquest_error why;

    pthread_mutex_lock(&store->lock);
    enum parser_result result = parser_run(&parser, job, &answer, &why);
    parser_stop(&parser);
    pthread_mutex_unlock(&store->lock);
    if (result != PARSER_DONE)
        return error_set(error, why.kind, "%s%s", result == PARSER_UNAVAILABLE ? "" : "the core ",
                         why.message);
    if (is_build_id(answer.parts->data))
        snprintf(core->program, sizeof core->program, "%s", answer.parts->data);
    return true;
}

static void keep_core(struct database_writer *writer, void *context)
{
    struct new_core *core = context;
    struct database *database = &writer->database;
    int64_t occurrence = find_crash_wanting_core(core->names, database, core->id);

    if (!occurrence)
        return;
    database_run(database, "INSERT INTO cores VALUES (?, ?, nullif(?, ''), ?)",
                 VALUES(NUMBER(occurrence), NUMBER((int64_t)core->size), TEXT(core->program),
                        BLOB(core->body)));
    cores_trim(core->names, database);
    core->is_kept = database_number(database, "SELECT 1 FROM cores WHERE occurrence = ?",
                                    VALUES(NUMBER(occurrence)));
    waits_add(database, occurrence, &core->needed);
    database_run(database, "INSERT OR IGNORE INTO naming_queue VALUES (?)",
                 VALUES(NUMBER(occurrence)));
}

void core_receive(struct request *request)
{
    struct names *names = request->collector->names;
    struct new_core core = {names, request->hash_or_id, request->body.size};
    AUTO_BUFFER struct buffer json = {0};
    struct submission report;
    struct inquest_error error;

    if (!read_report_wanting_core(request, &json))
        return;

    bool ok = check_core(&core, &(struct parser_message){JOB_CHECK_CORE, {json, request->body}},
                         &error) &&
              submission_read(&report, json, 0, names->writer->rules, &error) &&
              (stored_body_compress(&request->body, &core.body) || error_no_memory(&error));
    if (ok)
        core.needed = report.needed;
    if (ok && database_writer_transact(names->writer, keep_core, &core, &error))
        reply(request, core.is_kept);
    else
        request_refuse(request, &error);
    buffer_deinit(&core.body);
}

void serve_core(struct request *request)
{
    struct names *names = request->collector->names;
    AUTO_JSON json_object *rows = names_read_rows(
        names,
        "SELECT number, size FROM occurrences JOIN cores ON cores.occurrence = number"
        " JOIN reports USING (occurrence) WHERE id = ?",
        VALUES(REPORT_ID(request->hash_or_id)));
    json_object *row = json_count(rows) ? json_object_array_get_idx(rows, 0) : NULL;
    AUTO_BUFFER struct buffer core = {0};
    struct inquest_error error;
    char disposition[64];

    if (row && !request_reserve(request, (size_t)json_get_number(row, "size")))
        return;
    if (row && !cores_read(names, json_get_number(row, "number"), &core, &error)) {
        request_fail(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "%s", error.message);
    } else if (!core.size) {
        request_fail(request, MHD_HTTP_NOT_FOUND, "the collector has no core of that report");
    } else {
        snprintf(disposition, sizeof disposition, "attachment; filename=%s.core",
                 request->hash_or_id);
        request_set_header(request, "Content-Disposition", disposition);
        request_reply_buffer(request, MHD_HTTP_OK, TYPE_BYTES, &core);
    }
}

/* gdb would take a stripped program at the core's own path for the one to debug, and not every gdb
 * fetches a core's program. So the command does. */
static void add_command(const struct request *request, json_object *core)
{
    const char *program = json_get_text(core, "build_id"), *id = json_get_text(core, "report");
    struct own_url url = request_own_url(request);
    const char *authority = strstr(url.text, "://") + 3;
    char command[1024], fetch[sizeof(build_id_string) + 64] = "PROGRAM";

    if (program)
        snprintf(fetch, sizeof fetch, "\"$(debuginfod-find executable %s)\"", program);
    snprintf(command, sizeof command,
             "export DEBUGINFOD_URLS=\"%.*s%s%s\"\ngdb -iex 'set debuginfod enabled on' %s %s.core",
             (int)(authority - url.text), url.text,
             *request->collector->read_token.text ? "reader:$INQUEST_READ_TOKEN@" : "", authority,
             fetch, id);
    json_set_text(core, "command", command);
}

void cores_describe(struct request *request, json_object *owner)
{
    const char *id = json_get_text(owner, "id");
    AUTO_JSON json_object *cores =
        !owner ? NULL
               : names_read_rows(request->collector->names,
                                 "SELECT lower(hex(id)) AS report, time, host, size, cores.program "
                                 "AS build_id FROM " CORES
                                 " JOIN groups AS own ON own.number = owner.group_number"
                                 " JOIN groups ON groups.number = coalesce(own.head, own.number)"
                                 " WHERE iif(?1 IS NULL, groups.hash = ?2, report = ?1)"
                                 " AND EXISTS (SELECT 1 FROM reports WHERE occurrence = "
                                 "owner.number) ORDER BY time DESC",
                                 VALUES(TEXT(id), TEXT(request->hash_or_id)));

    JSON_FOR_EACH (core, cores)
        add_command(request, core);
    if (json_count(cores))
        json_set(owner, "cores", json_object_get(cores));
}
