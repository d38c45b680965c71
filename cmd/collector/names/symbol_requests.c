#include "cmd/collector/names/symbol_requests.h"

#include "cmd/collector/pages/builds.h"

enum { LISTED_BUILDS = 500 };

static bool check_build_id(struct request *request)
{
    return is_build_id(request->rest_of_path) ||
           request_fail(request, MHD_HTTP_NOT_FOUND, "the address must end in a build-id, in hex");
}

/* A file in a search folder may go at any time, so it is no reason not to send one. */
static void reply_with_contents(struct request *request, unsigned status)
{
    const struct store *store = &request->collector->names->store;
    AUTO_JSON json_object *reply = json_object_new_object();
    const char *id = request->rest_of_path;

    json_set_text(reply, "build_id", id);
    json_set(reply, "has", build_contents_to_json(stored_contents(store->folder, FILE_KEPT, id)));
    request_reply_json(request, status, reply);
}

void serve_symbols_held(struct request *request)
{
    if (!check_build_id(request))
        return;
    /* The sender will now skip these files, and count on their staying. */
    store_mark_used(&request->collector->names->store, request->rest_of_path);
    reply_with_contents(request, MHD_HTTP_OK);
}

bool symbols_check_headers(struct request *request)
{
    struct inquest_error error;

    if (!check_build_id(request) || !request_require_length(request, "a file"))
        return false;
    return incoming_file_begin(&request->incoming, &request->collector->names->store,
                               request_content_length(request), &error) ||
           request_refuse(request, &error);
}

void symbols_receive(struct request *request)
{
    struct inquest_error error;
    bool is_kept;

    if (incoming_file_finish(&request->incoming, request->rest_of_path, &is_kept, &error))
        reply_with_contents(request, is_kept ? MHD_HTTP_CREATED : MHD_HTTP_OK);
    else
        request_refuse(request, &error);
    incoming_file_deinit(&request->incoming);
}

void serve_debuginfod(struct request *request)
{
    const struct store *store = &request->collector->names->store;
    size_t length = build_id_length(request->rest_of_path);
    const char *kind = request->rest_of_path + length;
    bool wants_code = strcmp(kind, "/executable") == 0;
    build_id_string id;

    snprintf(id, sizeof id, "%.*s", (int)length, request->rest_of_path);
    int fd = wants_code || strcmp(kind, "/debuginfo") == 0
                 ? stored_open(
                       store->folder,
                       wants_code ? INQUEST_ARTIFACT_EXECUTABLE : INQUEST_ARTIFACT_DEBUG_INFO, id)
                 : -1;
    if (fd < 0) {
        request_fail(request, MHD_HTTP_NOT_FOUND, "the collector has no such file");
        return;
    }
    store_mark_used(store, id);
    request_reply_file(request, fd);
}

static void describe_lack(const struct store *store, json_object *build)
{
    unsigned contents = (unsigned)json_get_number(build, "contents");
    json_object *lacks = json_set(build, "lacks", json_object_new_array());
    build_id_string supplement;

    json_object_object_del(build, "contents");
    if (!(contents & HAS_DWARF))
        json_append(lacks, json_text("debug-file"));
    if (!(contents & HAS_CODE))
        json_append(lacks, json_text("binary"));
    if (stored_lacks_supplement(store->folder, json_get_text(build, "build_id"), supplement)) {
        json_append(lacks, json_text("dwz-file"));
        json_set_text(build, "dwz_build_id", supplement);
    }
}

#define MISSING_BUILDS "FROM builds WHERE waiting AND coalesce(contents, 0) & ?1 != ?1"

void serve_missing_builds(struct request *request)
{
    struct names *names = request->collector->names;
    struct database *database = names_begin_reading(names);
    const struct sql_value whole = NUMBER(HAS_CODE | HAS_WHOLE_DWARF);
    AUTO_JSON json_object *list = database_row(
        database,
        "SELECT count(*) AS total, (SELECT count(*) FROM naming_queue) AS queued " MISSING_BUILDS,
        VALUES(whole));
    json_object *builds = json_set(
        list, "builds",
        database_rows(database,
                      "SELECT missing.id AS build_id, path, contents, waiting AS reports,"
                      " lower(hex(occurrences.id)) AS latest_report, time AS last_seen"
                      " FROM (SELECT * " MISSING_BUILDS " ORDER BY waiting DESC, number LIMIT ?2)"
                      " AS missing JOIN occurrences ON occurrences.number ="
                      " (SELECT occurrence FROM waits WHERE build = missing.number"
                      " ORDER BY waits.time DESC LIMIT 1)"
                      " ORDER BY waiting DESC, missing.number",
                      VALUES(whole, NUMBER(LISTED_BUILDS))));
    struct inquest_error error;

    if (!names_end_reading(names, &error)) {
        request_fail(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot read the database: %s",
                     error.message);
        return;
    }
    JSON_FOR_EACH (build, builds)
        describe_lack(&names->store, build);
    if (request->wants_page)
        page_write_builds(request_reply(request, MHD_HTTP_OK, TYPE_HTML), list,
                          request_own_url(request).text, *request->collector->read_token.text);
    else
        request_reply_json(request, MHD_HTTP_OK, list);
}
