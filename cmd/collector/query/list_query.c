#include "cmd/collector/query/list_query.h"

#include "cmd/collector/http/request.h"
#include "cmd/collector/query/search_words.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_LIMIT = 1000, DAY = 86400 };

const char *const list_order_names[ORDERS] = {"count", "last_seen", "first_seen"};

struct parameters {
    struct request *request;
    struct list_query *query;
    const char *sort, *limit, *offset;
    size_t label_count;
};

static const char **find_parameter(struct parameters *read, const char *name)
{
    struct list_query *query = read->query;
    const struct {
        const char *name, **text;
    } known[] = {
        {"q", &query->search},        {"sort", &read->sort},
        {"limit", &read->limit},      {"offset", &read->offset},
        {"state", &query->state},     {"new_in", &query->new_in},
        {"program", &query->program}, {"host", &query->host},
        {"version", &query->version}, {"since", &query->since},
        {"until", &query->until},     {"label", &query->labels[read->label_count]},
    };

    for (size_t i = 0; i < LENGTH(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].text;
    return NULL;
}

static bool take_parameter(struct parameters *read, const char *name, const char *value)
{
    const char **text = find_parameter(read, name);

    /* Links to pages gain parameters on their way through other programs. */
    if (!text)
        return !*name || read->request->wants_page ||
               request_fail(read->request, MHD_HTTP_BAD_REQUEST,
                            "there is no parameter '%.40s'; there are q, program, host, version, "
                            "label, state, since, until, new_in, sort, limit and offset",
                            name);
    if (!value || !*value)
        return true;
    if (*text || text == &read->query->labels[MAX_LABELS])
        return request_fail(read->request, MHD_HTTP_BAD_REQUEST, "%s is given too often", name);
    *text = value;
    read->label_count += strcmp(name, "label") == 0;
    return true;
}

static enum MHD_Result on_parameter(void *read, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    return take_parameter(read, name, value) ? MHD_YES : MHD_NO;
}

static bool read_number(struct request *request, const char *name, const char *text, int64_t least,
                        int64_t most, int64_t *number)
{
    char *end;

    if (!text)
        return true;
    *number = strtoll(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && *number >= least && *number <= most) ||
           request_fail(request, MHD_HTTP_BAD_REQUEST,
                        "%s takes a whole number from %" PRId64 " to %" PRId64, name, least, most);
}

/* A day or a minute stands for its last second if `is_end`. */
static bool parse_date(const char *text, bool is_end, int64_t *time)
{
    static const struct {
        const char *format;
        int seconds;
    } forms[] = {{"%F", DAY}, {"%FT%R", 60}, {"%FT%R%z", 60}, {"%FT%T", 1}, {"%FT%T%z", 1}};

    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, forms[i].format, &parts);
        long zone = parts.tm_gmtoff;
        int day = parts.tm_mday;
        if (end && !*end) {
            *time = timegm(&parts) - zone + (is_end ? forms[i].seconds - 1 : 0);
            return parts.tm_mday == day;
        }
    }
    return false;
}

/* Unix seconds, or an age such as 7d. */
static bool parse_seconds(const char *text, int64_t *seconds)
{
    static const char units[] = "mhdw";
    static const int lengths[] = {60, 3600, DAY, 7 * DAY};
    size_t digits = strspn(text, "0123456789");
    const char *unit = strchr(units, text[digits]);

    if (!digits || digits > 11 || !unit || (*unit && text[digits + 1]))
        return false;
    *seconds = strtoll(text, NULL, 10);
    if (*unit)
        *seconds = time(NULL) - *seconds * lengths[unit - units];
    return true;
}

static bool read_time(struct request *request, const char *text, bool is_end, int64_t *time)
{
    return !text || parse_seconds(text, time) || parse_date(text, is_end, time) ||
           request_fail(request, MHD_HTTP_BAD_REQUEST,
                        "%s takes a day such as 2027-01-31, a time such as 2027-01-31T09:30:00Z, "
                        "Unix seconds, or an age such as 90m, 12h, 7d or 2w",
                        is_end ? "until" : "since");
}

static bool read_states(struct request *request, struct list_query *query)
{
    char names[64];

    if (!query->state)
        return true;
    query->states = 0;
    if (snprintf(names, sizeof names, "%s", query->state) < (int)sizeof names)
        for (char *rest = names, *name; (name = strsep(&rest, ","));)
            query->states |= 1U << bug_state_parse(name);
    return (query->states && !(query->states >> BUG_STATES)) ||
           request_fail(request, MHD_HTTP_BAD_REQUEST,
                        "state takes open, fixed, ignored or regressed, or several with commas");
}

bool list_query_read(struct list_query *query, struct request *request, int64_t limit)
{
    struct parameters read = {request, query};
    CLEANUP(search_words_deinit) struct search_words words = {0};

    *query = WHOLE_LIST;
    query->search = NULL;
    query->limit = limit;
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, on_parameter, &read);
    query->search = query->search ?: "";
    if (request->status)
        return false;
    while (read.sort && strcmp(read.sort, list_order_names[query->order]) != 0)
        if (++query->order == ORDERS)
            return request_fail(request, MHD_HTTP_BAD_REQUEST,
                                "sort takes count, last_seen or first_seen");
    if (!search_words_init(&words, query->search))
        return request_fail(request, MHD_HTTP_BAD_REQUEST, "a search takes at most %d words",
                            MAX_SEARCH_WORDS);
    return read_number(request, "limit", read.limit, 1, MAX_LIMIT, &query->limit) &&
           read_number(request, "offset", read.offset, 0, INT32_MAX, &query->offset) &&
           read_time(request, query->since, false, &query->earliest) &&
           read_time(request, query->until, true, &query->latest) && read_states(request, query);
}
