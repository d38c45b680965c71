#include "cmd/collector/handlers/changes.h"

#include "cmd/collector/bugs/deletion.h"
#include "cmd/collector/bugs/state.h"
#include "cmd/collector/handlers/reads.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CHANGE_SIZE = 64 << 10 };

static bool refuse(struct request *request, const char *why)
{
    return request_fail(request, MHD_HTTP_BAD_REQUEST, "%s", why);
}

bool change_check_headers(struct request *request)
{
    return request_content_length(request) <= MAX_CHANGE_SIZE ||
           request_fail(request, HTTP_TOO_LARGE, "a change is at most %d KiB",
                        MAX_CHANGE_SIZE >> 10);
}

static json_object *parse_form(const struct buffer *body)
{
    json_object *fields = json_object_new_object();
    AUTO_FREE char *copy = strndup(body->data ?: "", body->size);

    for (char *at = copy; at && (at = strchr(at, '+'));)
        *at = ' ';
    for (char *rest = copy, *value; fields && (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (!value)
            continue;
        MHD_http_unescape(value);
        /* A browser ends a form's lines with CR LF. */
        char *to = value;
        for (const char *from = value; *from; from++)
            if (*from != '\r')
                *to++ = *from;
        *to = '\0';
        json_object_object_add(fields, name, json_text(value));
    }
    return fields;
}

struct group_change {
    const char *hash, *note, *into; /* an empty note removes it; an empty `into` parts the group */
    enum bug_state state;           /* BUG_STATES leaves it */
    const char *missing;            /* the hash that leads to no single group */
    bool is_split;
    char into_hash[HASH_LENGTH + 1], bug_hash[HASH_LENGTH + 1];
};

/* A person may paste a group's address, with its parameters, or with spaces around it. */
static bool read_hash(const char *text, char hash[HASH_LENGTH + 1])
{
    const char *folder = strstr(text, "/groups/");
    const char *start = folder ? folder + strlen("/groups/") : text + strspn(text, " ");

    snprintf(hash, HASH_LENGTH + 1, "%s", start);
    return is_hex(hash, HASH_LENGTH) && strchr("?# ", start[HASH_LENGTH]);
}

static bool read_change(struct request *request, json_object *fields, struct group_change *change)
{
    if (!json_object_is_type(fields, json_type_object) || !json_object_object_length(fields))
        return refuse(request, "a change is a JSON object with state, note or merged_into");
    json_object_object_foreach (fields, name, value) {
        const char *text = value ? json_get_text(fields, name) : "";
        if (strcmp(name, "state") == 0) {
            change->state = bug_state_parse(text);
            if (change->state >= BUG_REGRESSED)
                return refuse(request, "state takes open, fixed or ignored");
        } else if (strcmp(name, "note") == 0) {
            change->note = text;
            if (!text || strlen(text) > MAX_NOTE)
                return refuse(request, "note takes a text of up to 4096 bytes");
        } else if (strcmp(name, "merged_into") == 0) {
            change->into = change->into_hash;
            if (!text || (*text && !read_hash(text, change->into_hash)))
                return refuse(request, "merged_into takes a group's hash, or null to part from it");
            if (strcmp(change->into, change->hash) == 0)
                return refuse(request, "a group cannot be merged into itself");
        } else {
            return request_fail(request, MHD_HTTP_BAD_REQUEST,
                                "there is no member '%.40s'; there are state, note and merged_into",
                                name);
        }
    }
    return true;
}

/* A hash that a group used to have is accepted too, if it now leads to a single group. */
static int64_t find_group(struct database *database, const char *hash, struct group_change *change)
{
    AUTO_JSON json_object *found = database_row(
        database,
        "SELECT (SELECT number FROM groups WHERE hash = ?1) AS own, min(number) AS successor,"
        " count(DISTINCT coalesce(head, number)) AS bugs FROM groups"
        " WHERE hash IN (SELECT successor FROM successors WHERE hash = ?1)",
        VALUES(TEXT(hash)));

    if (json_get(found, "own") || json_get_number(found, "bugs") == 1)
        return json_get_number(found, "own") ?: json_get_number(found, "successor");
    change->missing = hash;
    change->is_split = json_get_number(found, "bugs");
    return 0;
}

static void apply_change(struct database_writer *writer, void *context)
{
    struct group_change *change = context;
    struct database *database = &writer->database;
    int64_t into = change->into && *change->into ? find_group(database, change->into, change) : 0;
    int64_t group = find_group(database, change->hash, change);

    if (change->missing)
        return;
    if (into)
        bug_merge(database, group, bug_of_group(database, into));
    else if (change->into)
        bug_unmerge(database, group);

    int64_t bug = bug_of_group(database, group);
    if (change->state != BUG_STATES)
        bug_set_state(database, bug, change->state);
    if (change->note)
        database_run(database, "UPDATE groups SET note = nullif(?, '') WHERE number = ?",
                     VALUES(TEXT(change->note), NUMBER(bug)));

    AUTO_JSON json_object *row =
        database_row(database, "SELECT hash FROM groups WHERE number = ?", VALUES(NUMBER(bug)));
    snprintf(change->bug_hash, sizeof change->bug_hash, "%s", json_get_text_or(row, "hash", ""));
}

static bool transact(struct request *request, void (*work)(struct database_writer *, void *),
                     void *context)
{
    struct inquest_error error;

    return database_writer_transact(&request->collector->writer, work, context, &error) ||
           request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot store the change: %s",
                        error.message);
}

void change_group(struct request *request)
{
    struct group_change change = {request->hash_or_id, .state = BUG_STATES};
    struct inquest_error error;
    AUTO_JSON json_object *fields =
        request->wants_page ? parse_form(&request->body)
                            : json_parse(request->body.data ?: "", request->body.size, &error);

    if (!read_change(request, fields, &change) || !transact(request, apply_change, &change))
        return;
    if (change.is_split) {
        request_fail(request, MHD_HTTP_CONFLICT, "group %s has been split: choose one of its parts",
                     change.missing);
    } else if (change.missing) {
        request_fail(request, MHD_HTTP_NOT_FOUND, "there is no group %s", change.missing);
    } else if (request->wants_page) {
        request_redirect(request, MHD_HTTP_SEE_OTHER, "/groups/", change.bug_hash);
    } else {
        memcpy(request->hash_or_id, change.bug_hash, sizeof change.bug_hash);
        serve_group(request);
    }
}

struct deletion {
    const char *id, *host;
    int64_t count;
};

static void apply_deletion(struct database_writer *writer, void *context)
{
    struct deletion *deletion = context;

    deletion->count =
        delete_crashes(&writer->database, writer->rules, deletion->id, deletion->host);
}

static bool read_deletion(struct request *request, json_object *form, struct deletion *deletion)
{
    int parameters =
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);

    if (form && strcmp(json_get_text_or(form, "action", ""), "delete") != 0)
        return refuse(request, "the deletion was not confirmed");
    if (*request->hash_or_id)
        deletion->id = request->hash_or_id;
    else
        deletion->host = form ? json_get_text(form, "host") : request_parameter(request, "host");
    /* Other filters are refused: ignoring one would delete more than the user meant. */
    return deletion->id || (deletion->host && *deletion->host && parameters == !form) ||
           refuse(request, "name a report, or give host=NAME and no other parameter");
}

static void return_to_list(struct request *request, int64_t deleted)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, deleted);
    request_redirect(request, MHD_HTTP_SEE_OTHER, "/?deleted=", digits);
}

void delete_reports(struct request *request)
{
    struct collector *collector = request->collector;
    AUTO_JSON json_object *form = request->wants_page ? parse_form(&request->body) : NULL;
    struct deletion deletion = {0};
    struct inquest_error error;

    if (!read_deletion(request, form, &deletion) || !transact(request, apply_deletion, &deletion))
        return;

    bool is_wiped = database_writer_wipe(&collector->writer, &error);
    database_reader_catch_up(&collector->reader);
    if (!is_wiped)
        request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                     "the reports are deleted, but the database's file may still hold their bytes: "
                     "%s; the collector keeps trying to wipe them",
                     error.message);
    else if (deletion.id && !deletion.count)
        request_fail(request, MHD_HTTP_NOT_FOUND, "there is no report %s", deletion.id);
    else if (form && !deletion.count)
        request_fail(request, MHD_HTTP_NOT_FOUND, "no report is from the host %s", deletion.host);
    else if (form)
        return_to_list(request, deletion.count);
    else
        fprintf(request_reply(request, MHD_HTTP_OK, TYPE_JSON), "{\"deleted\":%" PRId64 "}\n",
                deletion.count);
}
