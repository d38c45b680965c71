#include "cmd/collector/read_requests.h"

#include "cmd/collector/pages/pages.h"
#include "report/groups/old_reports.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { DEFAULT_LIMIT = 100, GROUPS_PER_PAGE = 50, REPORTS_PER_PAGE = 15, MAX_LIMIT = 1000 };
enum { MAX_SEARCH_WORDS = 32 };
/* The memory for the threads on a page: some 60,000 frames. */
enum { THREAD_ROOM = 128 << 20 };

static bool read_number(struct request *request, const char *name, int64_t least, int64_t most,
                        int64_t *number)
{
    const char *text = request_parameter(request, name);
    char *end;

    if (!text)
        return true;
    *number = strtoll(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && *number >= least && *number <= most) ||
           request_fail(request, MHD_HTTP_BAD_REQUEST,
                        "%s takes a whole number from %" PRId64 " to %" PRId64, name, least, most);
}

static size_t count_words(const char *text)
{
    size_t count = 0;

    for (; *(text += strspn(text, SEARCH_SPACES)); text += strcspn(text, SEARCH_SPACES))
        count++;
    return count;
}

static bool read_list_query(struct request *request, int64_t per_page, struct list_query *query)
{
    const char *search = request_parameter(request, "q");
    const char *sort = request_parameter(request, "sort");

    *query = (struct list_query){search ? search : "", sort && strcmp(sort, "last_seen") == 0,
                                 request->wants_page ? per_page : DEFAULT_LIMIT};
    if (sort && !query->by_last_seen && strcmp(sort, "count") != 0)
        return request_fail(request, MHD_HTTP_BAD_REQUEST, "sort takes count or last_seen");
    if (count_words(query->search) > MAX_SEARCH_WORDS)
        return request_fail(request, MHD_HTTP_BAD_REQUEST, "a search takes at most %d words",
                            MAX_SEARCH_WORDS);
    return read_number(request, "limit", 1, MAX_LIMIT, &query->limit) &&
           read_number(request, "offset", 0, INT32_MAX, &query->offset);
}

static void fail_to_find(struct request *request, const char *what,
                         const struct inquest_error *error)
{
    if (error->kind)
        request_fail(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot read the database: %s",
                     error->message);
    else
        request_fail(request, MHD_HTTP_NOT_FOUND, "there is no %s %s", what, request->hash_or_id);
}

/* `name` is a hash or an id, which has been checked. */
static void redirect(struct request *request, unsigned status, const char *folder, const char *name,
                     const struct list_query *query)
{
    char path[sizeof request->header_value];
    int length = snprintf(path, sizeof path, "%s%s", folder, name);

    if (query && (query->offset || request_parameter(request, "limit")))
        snprintf(path + length, sizeof path - length, "?limit=%" PRId64 "&offset=%" PRId64,
                 query->limit, query->offset);
    request_set_header(request, "Location", path);
    request_reply(request, status, TYPE_TEXT);
}

void serve_group_list(struct request *request)
{
    struct database_reader *reader = &request->collector->reader;
    struct list_query query;
    struct inquest_error error;

    if (!read_list_query(request, GROUPS_PER_PAGE, &query))
        return;

    AUTO_JSON json_object *list = database_reader_groups(reader, &query, &error);
    AUTO_JSON json_object *totals =
        list && request->wants_page ? database_reader_totals(reader, &error) : NULL;
    if (!list || (request->wants_page && !totals))
        fail_to_find(request, "list of groups", &error);
    else if (!request->wants_page)
        request_reply_json(request, MHD_HTTP_OK, list);
    else if (!json_get_number(list, "total") && is_hex(query.search, ID_LENGTH))
        redirect(request, MHD_HTTP_SEE_OTHER, "/reports/", query.search, NULL);
    else if (!json_get_number(list, "total") && is_hex(query.search, HASH_LENGTH))
        redirect(request, MHD_HTTP_SEE_OTHER, "/groups/", query.search, NULL);
    else
        page_write_groups(request_reply(request, MHD_HTTP_OK, TYPE_HTML), list, totals, &query);
}

/* Fails the request if the collector is too busy. */
static bool unpack(struct request *request, const struct buffer *body, struct buffer *json,
                   struct inquest_error *error)
{
    return request_reserve(request, body_unpacked_size(body)) && body_unpack(body, json, error);
}

/* A report is stored as it was sent, and shown with the hash of the group that it is in. */
static bool parse_for_page(struct partial_report *report, const struct buffer *json,
                           json_object *occurrence, struct inquest_error *error)
{
    if (!partial_report_parse(report, json, error))
        return false;
    report_update_signature(report->root);
    json_set_text(json_get(report->root, "signature"), "hash", json_get_text(occurrence, "hash"));
    return true;
}

static void show_group(struct request *request, json_object *group, const struct list_query *query)
{
    json_object *reports = json_get(group, "reports");
    AUTO_BUFFER struct buffer body = {0}, json = {0};
    CLEANUP(partial_report_deinit) struct partial_report example = {THREAD_ROOM};
    struct inquest_error error;

    if (json_count(reports)) {
        const char *id = json_get_text(json_object_array_get_idx(reports, 0), "id");
        AUTO_JSON json_object *occurrence =
            database_reader_report(&request->collector->reader, id, &body, &error);
        /* The rest of the page is worth showing even if the report cannot be read. */
        if (occurrence && body.size && unpack(request, &body, &json, &error))
            parse_for_page(&example, &json, occurrence, &error);
    }
    if (!request->status)
        page_write_group(request_reply(request, MHD_HTTP_OK, TYPE_HTML), group, &example, query);
}

/* The redirect is not permanent, since the successor may be split in its turn. */
static void lead_on(struct request *request, json_object *group, const struct list_query *query)
{
    json_object *successors = json_get(group, "successors");

    if (json_count(successors) == 1)
        redirect(request, MHD_HTTP_FOUND, request->wants_page ? "/groups/" : "/api/v1/groups/",
                 json_get_text(json_object_array_get_idx(successors, 0), "hash"), query);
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
        database_reader_group(&request->collector->reader, request->hash_or_id, &query, &error);
    if (!group)
        fail_to_find(request, "group", &error);
    else if (!json_get(group, "signature"))
        lead_on(request, group, &query);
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

    if (!unpack(request, body, &json, error))
        return;
    if (!request->wants_page)
        request_reply_buffer(request, MHD_HTTP_OK, TYPE_JSON, &json);
    else if (parse_for_page(&report, &json, occurrence, error))
        page_write_report(request_reply(request, MHD_HTTP_OK, TYPE_HTML), occurrence, &report);
}

void serve_report(struct request *request)
{
    AUTO_BUFFER struct buffer body = {0};
    struct inquest_error error;
    AUTO_JSON json_object *occurrence =
        database_reader_report(&request->collector->reader, request->hash_or_id, &body, &error);

    if (occurrence && !body.size)
        request_fail(request, MHD_HTTP_GONE,
                     "report %s is no longer kept; it still counts in group %s",
                     request->hash_or_id, json_get_text(occurrence, "hash"));
    else if (occurrence)
        show_report(request, occurrence, &body, &error);
    if (!request->status)
        fail_to_find(request, "report", &error);
}
