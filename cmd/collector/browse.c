#include "cmd/collector/browse.h"

#include "cmd/collector/pages/pages.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { DEFAULT_LIMIT = 100, GROUPS_PER_PAGE = 50, REPORTS_PER_PAGE = 15, MAX_LIMIT = 1000 };
enum { MAX_SEARCH_WORDS = 32 };
/* For the threads on a page: some 60,000 frames. */
enum { THREAD_ROOM = 128 << 20 };

static bool read_number(struct exchange *exchange, const char *name, int64_t least, int64_t most,
                        int64_t *number)
{
    const char *text = exchange_parameter(exchange, name);
    char *end;

    if (!text)
        return true;
    *number = strtoll(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && *number >= least && *number <= most) ||
           exchange_fail(exchange, MHD_HTTP_BAD_REQUEST,
                         "%s takes a whole number from %" PRId64 " to %" PRId64, name, least, most);
}

static size_t count_words(const char *text)
{
    size_t count = 0;

    for (; *(text += strspn(text, SEARCH_SPACES)); text += strcspn(text, SEARCH_SPACES))
        count++;
    return count;
}

static bool read_selection(struct exchange *exchange, int64_t per_page, struct selection *selection)
{
    const char *search = exchange_parameter(exchange, "q");
    const char *sort = exchange_parameter(exchange, "sort");

    *selection = (struct selection){search ? search : "", sort && strcmp(sort, "last_seen") == 0,
                                    exchange->wants_page ? per_page : DEFAULT_LIMIT};
    if (sort && !selection->by_last_seen && strcmp(sort, "count") != 0)
        return exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "sort takes count or last_seen");
    if (count_words(selection->search) > MAX_SEARCH_WORDS)
        return exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "a search takes at most %d words",
                             MAX_SEARCH_WORDS);
    return read_number(exchange, "limit", 1, MAX_LIMIT, &selection->limit) &&
           read_number(exchange, "offset", 0, INT32_MAX, &selection->offset);
}

static void fail_to_find(struct exchange *exchange, const char *what,
                         const struct inquest_error *error)
{
    if (error->kind)
        exchange_fail(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot read the database: %s",
                      error->message);
    else
        exchange_fail(exchange, MHD_HTTP_NOT_FOUND, "there is no %s %s", what, exchange->operand);
}

static void redirect_to_report(struct exchange *exchange, const char *id)
{
    char path[ID_LENGTH + 16];

    snprintf(path, sizeof path, "/reports/%s", id);
    exchange_set_header(exchange, "Location", path);
    exchange_reply(exchange, MHD_HTTP_SEE_OTHER, TYPE_TEXT);
}

void browse_groups(struct exchange *exchange)
{
    struct database_reader *reader = &exchange->collector->reader;
    struct selection selection;
    struct inquest_error error;

    if (!read_selection(exchange, GROUPS_PER_PAGE, &selection))
        return;

    AUTO_JSON json_object *list = database_reader_groups(reader, &selection, &error);
    AUTO_JSON json_object *totals =
        list && exchange->wants_page ? database_reader_totals(reader, &error) : NULL;
    if (!list || (exchange->wants_page && !totals))
        fail_to_find(exchange, "list of groups", &error);
    else if (!exchange->wants_page)
        exchange_reply_json(exchange, MHD_HTTP_OK, list);
    else if (!json_get_number(list, "total") && is_hex(selection.search, ID_LENGTH))
        redirect_to_report(exchange, selection.search);
    else
        page_write_groups(exchange_reply(exchange, MHD_HTTP_OK, TYPE_HTML), list, totals,
                          &selection);
}

/* Fails the exchange if the collector is too busy. */
static bool unpack(struct exchange *exchange, const struct buffer *body, struct buffer *json,
                   struct inquest_error *error)
{
    return exchange_reserve(exchange, body_unpacked_size(body)) && body_unpack(body, json, error);
}

static void show_group(struct exchange *exchange, json_object *group,
                       const struct selection *selection)
{
    json_object *reports = json_get(group, "reports");
    AUTO_BUFFER struct buffer body = {0}, json = {0};
    CLEANUP(document_deinit) struct document example = {0};
    struct inquest_error error;

    if (json_count(reports)) {
        const char *id = json_get_text(json_object_array_get_idx(reports, 0), "id");
        AUTO_JSON json_object *occurrence =
            database_reader_report(&exchange->collector->reader, id, &body, &error);
        /* The rest of the page is worth showing without it. */
        if (occurrence && body.size && unpack(exchange, &body, &json, &error))
            document_parse(&example, &json, THREAD_ROOM, &error);
    }
    if (!exchange->status)
        page_write_group(exchange_reply(exchange, MHD_HTTP_OK, TYPE_HTML), group, &example,
                         selection);
}

void browse_group(struct exchange *exchange)
{
    struct selection selection;
    struct inquest_error error;

    if (!read_selection(exchange, REPORTS_PER_PAGE, &selection))
        return;

    AUTO_JSON json_object *group =
        database_reader_group(&exchange->collector->reader, exchange->operand, &selection, &error);
    if (!group)
        fail_to_find(exchange, "group", &error);
    else if (exchange->wants_page)
        show_group(exchange, group, &selection);
    else
        exchange_reply_json(exchange, MHD_HTTP_OK, group);
}

/* Leaves the exchange with no reply if the report cannot be read. */
static void show_report(struct exchange *exchange, json_object *occurrence,
                        const struct buffer *body, struct inquest_error *error)
{
    AUTO_BUFFER struct buffer json = {0};
    CLEANUP(document_deinit) struct document report = {0};

    if (!unpack(exchange, body, &json, error))
        return;
    if (!exchange->wants_page)
        exchange_reply_buffer(exchange, MHD_HTTP_OK, TYPE_JSON, &json);
    else if (document_parse(&report, &json, THREAD_ROOM, error))
        page_write_report(exchange_reply(exchange, MHD_HTTP_OK, TYPE_HTML), occurrence, &report);
}

void browse_report(struct exchange *exchange)
{
    AUTO_BUFFER struct buffer body = {0};
    struct inquest_error error;
    AUTO_JSON json_object *occurrence =
        database_reader_report(&exchange->collector->reader, exchange->operand, &body, &error);

    if (occurrence && !body.size)
        exchange_fail(exchange, MHD_HTTP_GONE,
                      "report %s is no longer kept; it still counts in group %s", exchange->operand,
                      json_get_text(occurrence, "hash"));
    else if (occurrence)
        show_report(exchange, occurrence, &body, &error);
    if (!exchange->status)
        fail_to_find(exchange, "report", &error);
}
