#include "cmd/collector/bugs/announcement.h"

#include "report/clip.h"

#include <string.h>
#include <time.h>
#include <unictype.h>
#include <unistr.h>

enum { LONGEST_QUOTE = 400, LONGEST_WAIT_FOR_NAMES = 300 };

/* As code, which is what Slack and Mattermost agree on. Slack still finds mentions and links there,
 * and Mattermost would show Slack's escapes. So the signs that start those are changed, or followed
 * by a space of no width. */
static void write_quoted(FILE *out, const char *before, const char *text)
{
    size_t length = clipped_length(text, LONGEST_QUOTE), open_brackets = 0;

    if (!length)
        return;
    fprintf(out, "%s`", before);
    for (size_t at = 0, size; at < length; at += size) {
        ucs4_t character;
        size = (size_t)u8_mbtouc(&character, (const uint8_t *)text + at, length - at);
        if (character == '`') {
            fputc('\'', out);
        } else if (character == '<') {
            fputs("\u2039", out);
            open_brackets++;
        } else if (character == '>' && open_brackets) {
            fputs("\u203a", out);
            open_brackets--;
        } else if (!uc_is_print(character) || uc_is_general_category(character, UC_FORMAT)) {
            fputc(' ', out);
        } else {
            fwrite(text + at, 1, size, out);
        }
        if (character == '@' || (character == ':' && text[at + 1] == '/'))
            fputs("\u200b", out);
    }
    fputs(text[length] ? "\u2026`" : "`", out);
}

static void set_text(json_object *event)
{
    json_object *group = json_get(event, "group"), *report = json_get(event, "report");
    bool is_new = strcmp(json_get_text_or(event, "event", ""), "new") == 0;
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FILE FILE *out = open_memstream(&text.data, &text.size);
    struct label_text pairs;

    if (!out)
        return;
    fputs(is_new ? "New bug" : "A fixed bug is back", out);
    write_quoted(out, " in ", json_get_text(report, "program") ?: json_get_text(group, "program"));
    write_quoted(out, ": ", json_get_text(json_get(group, "signature"), "title"));
    write_quoted(out, "\n", json_get_text(group, "summary"));
    write_quoted(out, "\nVersion: ", json_get_text(report, "version"));
    write_quoted(out, "\nHost: ", json_get_text(report, "host"));
    labels_format(json_get(report, "labels"), ", ", &pairs);
    write_quoted(out, "\nLabels: ", pairs.text);
    fprintf(out, "\n%s", json_get_text_or(event, "url", ""));
    if (fflush(out) == 0)
        json_set_text(event, "text", text.data);
}

static json_object *read_crash(struct database *database, int64_t number)
{
    json_object *crash = database_row(database,
                                      "SELECT lower(hex(id)) AS id, time, program, version, host,"
                                      " (SELECT text FROM texts WHERE digest = labels) AS lines "
                                      "FROM occurrences WHERE number = ?",
                                      VALUES(NUMBER(number)));

    if (json_get(crash, "lines")) {
        labels_add_list(json_set(crash, "labels", json_object_new_object()),
                        json_get_text(crash, "lines"), "\n");
        json_object_object_del(crash, "lines");
    }
    return crash;
}

static bool awaits_names(struct database *database, json_object *event)
{
    return time(NULL) - json_get_number(event, "time") < LONGEST_WAIT_FOR_NAMES &&
           database_number(
               database,
               "SELECT 1 FROM naming_queue WHERE occurrence = ?1 UNION ALL SELECT 1 FROM waits"
               " JOIN builds ON number = build WHERE occurrence = ?1 AND contents IS NULL",
               VALUES(NUMBER(json_get_number(event, "crash"))));
}

/* While crashes are being regrouped, a group that seems new may yet turn out to be an old one. */
static json_object *read_event(struct database *database, const char *address)
{
    AUTO_JSON json_object *event = database_row(
        database,
        "SELECT iif(new_group, 'new', 'regressed') AS event, id, time,"
        " coalesce(regressed_by, (SELECT described_by FROM groups WHERE number = new_group)) AS "
        "crash,"
        " coalesce(new_group, (SELECT group_number FROM occurrences WHERE number = regressed_by))"
        " AS \"group\" FROM events WHERE number = (SELECT min(number) FROM events)"
        " AND ?1 NOT BETWEEN time AND due - 1 AND NOT EXISTS (SELECT 1 FROM regroup_queue)",
        VALUES(NUMBER(time(NULL))));
    AUTO_FREE char *url = NULL;

    if (!event || awaits_names(database, event))
        return NULL;

    json_object *group = json_set(
        event, "group",
        database_row(
            database,
            "SELECT signature, summary, program, state, note, (SELECT sum(count) FROM groups"
            " WHERE number IN " GROUPS_OF("?1") ") AS count FROM groups WHERE number = ?1",
            VALUES(NUMBER(bug_of_group(database, json_get_number(event, "group"))))));
    json_object *signature = group_parse_signature(group);
    json_set(event, "report", read_crash(database, json_get_number(event, "crash")));
    json_object_object_del(event, "crash");
    if (asprintf(&url, "%s/groups/%s", address, json_get_text_or(signature, "hash", "")) < 0)
        url = NULL;
    json_set_text(event, "url", url);
    set_text(event);
    return json_get(event, "text") ? json_object_get(event) : NULL;
}

json_object *announcement_next(struct database_reader *reader, const char *address,
                               struct inquest_error *error)
{
    return database_reader_end(reader, read_event(database_reader_begin(reader), address), error);
}
