#include "cmd/collector/handlers/reads.h"

#include "cmd/collector/database/stored_body.h"
#include "cmd/collector/names/cores.h"
#include "cmd/collector/pages/links.h"
#include "cmd/collector/pages/pages.h"
#include "cmd/collector/query/groups.h"
#include "cmd/upload/provenance.h"
#include "report/groups/old_reports.h"

#include <string.h>

enum { DEFAULT_LIMIT = 100, GROUPS_PER_PAGE = 50, REPORTS_PER_PAGE = 15, MERGE_TARGETS = 100 };
/* The memory for the threads on a page: some 60,000 frames. */
enum { THREAD_ROOM = 128 << 20 };

static void fail_to_find(struct request *request, const char *what,
                         const struct inquest_error *error)
{
    if (error->kind)
        request_fail(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot read the database: %s",
                     error->message);
    else
        request_fail(request, MHD_HTTP_NOT_FOUND, "there is no %s %s", what, request->hash_or_id);
}

static bool read_list_query(struct request *request, int64_t per_page, struct list_query *query)
{
    return list_query_read(query, request, request->wants_page ? per_page : DEFAULT_LIMIT);
}

static enum MHD_Result write_parameter(void *out, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    (void)kind;
    fputc(ftell(out) == HASH_LENGTH ? '?' : '&', out);
    link_write_encoded(out, name);
    fputc('=', out);
    link_write_encoded(out, value ?: "");
    return MHD_YES;
}

/* Keeps the request's parameters. */
static void redirect_to_group(struct request *request, const char *hash)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_FILE FILE *out = open_memstream(&name.data, &name.size);

    if (out) {
        fputs(hash, out);
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, write_parameter, out);
        fflush(out);
    }
    request_redirect(request, MHD_HTTP_FOUND, request->wants_page ? "/groups/" : "/api/v1/groups/",
                     name.data ?: hash);
}

static struct visitor visitor_of(const struct request *request)
{
    return (struct visitor){access_to_changes(request), *request->collector->read_token.text,
                            request_own_url(request),
                            strtoll(request_parameter(request, "deleted") ?: "", NULL, 10)};
}

void serve_group_list(struct request *request)
{
    struct database_reader *reader = &request->collector->reader;
    struct list_query query;
    struct inquest_error error;

    if (!read_list_query(request, GROUPS_PER_PAGE, &query))
        return;
    /* The front page lists only bugs that need work, but a search or filter covers all states. */
    if (request->wants_page && !query.state && !*query.search && !filters_of(&query, false).count)
        query.states = UNSETTLED_STATES;

    struct visitor visitor = visitor_of(request);
    AUTO_JSON json_object *list = groups_read_list(reader, &query, &error);
    AUTO_JSON json_object *totals =
        list && request->wants_page ? database_reader_totals(reader, &error) : NULL;
    if (!list || (request->wants_page && !totals))
        fail_to_find(request, "list of groups", &error);
    else if (!request->wants_page)
        request_reply_json(request, MHD_HTTP_OK, list);
    else if (json_get(list, "report") && json_get_number(list, "total") <= 1)
        request_redirect(request, MHD_HTTP_SEE_OTHER, "/reports/", json_get_text(list, "report"));
    else if (json_get(list, "former_hash"))
        request_redirect(request, MHD_HTTP_SEE_OTHER, "/groups/",
                         json_get_text(list, "former_hash"));
    else
        page_write_groups(request_reply(request, MHD_HTTP_OK, TYPE_HTML), list, totals, &query,
                          &visitor);
}

/* Fails the request if the collector is too busy. */
static bool unpack(struct request *request, const struct buffer *body, struct buffer *json,
                   struct inquest_error *error)
{
    return request_reserve(request, stored_body_size(body)) &&
           stored_body_decompress(body, json, error);
}

/* A report that was symbolised on another machine may name that machine as its host. */
static void restore_host(json_object *report, const char *host)
{
    const char *stated = provenance_host(report) ?: "";

    if (host && strncmp(stated, host, strlen(host) + (strlen(stated) < MAX_HOST_NAME)) != 0)
        json_set_text(json_set(report, "host", json_object_new_object()), "name", host);
}

/* A report is stored as it was sent, and shown with the hash of the group that it is in. */
static bool parse_for_page(struct partial_report *report, const struct buffer *json,
                           json_object *occurrence, struct inquest_error *error)
{
    if (!partial_report_parse(report, json, error))
        return false;
    restore_host(report->root, json_get_text(occurrence, "host"));
    report_update_signature(report->root);
    json_set_text(json_get(report->root, "signature"), "hash", json_get_text(occurrence, "hash"));
    return true;
}

/* Those that are most like the group come first. */
static json_object *read_merge_targets(struct request *request)
{
    struct database_reader *reader = &request->collector->reader;
    json_object *targets = database_rows(
        database_reader_begin(reader),
        "SELECT other.hash, other.title, other.program, other.detail, other.signature"
        " FROM groups AS own, groups AS other WHERE own.hash = ? AND other.number != own.number"
        " AND other.head IS NULL ORDER BY other.title = own.title DESC,"
        " other.program IS own.program DESC, other.count DESC LIMIT ?",
        VALUES(TEXT(request->hash_or_id), NUMBER(MERGE_TARGETS)));

    JSON_FOR_EACH (target, targets)
        group_parse_signature(target);
    return database_reader_end(reader, targets, &(struct inquest_error){0});
}

static void show_group(struct request *request, json_object *group, const struct list_query *query)
{
    json_object *reports = json_get(group, "reports");
    AUTO_BUFFER struct buffer body = {0}, json = {0};
    CLEANUP(partial_report_deinit) struct partial_report example = {THREAD_ROOM};
    struct visitor visitor = visitor_of(request);
    struct inquest_error error;

    if (visitor.changes != CHANGES_NONE)
        json_set(group, "merge_targets", read_merge_targets(request));
    if (json_count(reports)) {
        const char *id = json_get_text(json_object_array_get_idx(reports, 0), "id");
        AUTO_JSON json_object *occurrence =
            database_reader_report(&request->collector->reader, id, &body, &error);
        /* The rest of the page is worth showing even if the report cannot be read. */
        if (occurrence && body.size && unpack(request, &body, &json, &error))
            parse_for_page(&example, &json, occurrence, &error);
    }
    if (!request->status)
        page_write_group(request_reply(request, MHD_HTTP_OK, TYPE_HTML), group, &example, query,
                         &visitor);
}

/* The redirect is not permanent, since the successor may be split in its turn. */
static void reply_with_successors(struct request *request, json_object *group)
{
    json_object *successors = json_get(group, "successors");

    if (json_count(successors) == 1)
        redirect_to_group(request, json_get_text(json_object_array_get_idx(successors, 0), "hash"));
    else if (request->wants_page)
        page_write_split_group(request_reply(request, MHD_HTTP_MULTIPLE_CHOICES, TYPE_HTML),
                               request->hash_or_id, successors);
    else
        request_reply_json(request, MHD_HTTP_MULTIPLE_CHOICES, group);
}

void serve_group(struct request *request)
{
    struct list_query query;
    struct inquest_error error;

    if (!read_list_query(request, REPORTS_PER_PAGE, &query))
        return;

    AUTO_JSON json_object *group =
        groups_read_one(&request->collector->reader, request->hash_or_id, &query, &error);
    cores_describe(request, group);
    if (!group)
        fail_to_find(request, "group", &error);
    else if (!json_get(group, "signature"))
        reply_with_successors(request, group);
    else if (request->wants_page)
        show_group(request, group, &query);
    else
        request_reply_json(request, MHD_HTTP_OK, group);
}

/* Leaves the request with no reply if the report cannot be read. */
static void show_report(struct request *request, json_object *occurrence, const struct buffer *body,
                        struct inquest_error *error)
{
    AUTO_BUFFER struct buffer json = {0};
    CLEANUP(partial_report_deinit) struct partial_report report = {THREAD_ROOM};
    struct visitor visitor = visitor_of(request);

    if (!body->size) {
        page_write_report(request_reply(request, MHD_HTTP_GONE, TYPE_HTML), occurrence, NULL,
                          &visitor);
        return;
    }
    if (!unpack(request, body, &json, error))
        return;
    if (!request->wants_page)
        request_reply_buffer(request, MHD_HTTP_OK, TYPE_JSON, &json);
    else if (parse_for_page(&report, &json, occurrence, error))
        page_write_report(request_reply(request, MHD_HTTP_OK, TYPE_HTML), occurrence, &report,
                          &visitor);
}

void serve_report(struct request *request)
{
    AUTO_BUFFER struct buffer body = {0};
    struct inquest_error error;
    AUTO_JSON json_object *occurrence =
        database_reader_report(&request->collector->reader, request->hash_or_id, &body, &error);

    if (request->wants_page)
        cores_describe(request, occurrence);
    if (occurrence && !body.size && !request->wants_page)
        request_fail(request, MHD_HTTP_GONE,
                     "report %s is no longer kept; it still counts in group %s",
                     request->hash_or_id, json_get_text(occurrence, "hash"));
    else if (occurrence)
        show_report(request, occurrence, &body, &error);
    if (!request->status)
        fail_to_find(request, "report", &error);
}
