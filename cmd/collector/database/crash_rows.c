#include "cmd/collector/database/crash_rows.h"

#include "cmd/collector/bugs/state.h"

#include <string.h>
#include <xxhash.h>

/* Gives the digest by which a row refers to the text. */
static struct sql_value share_text(struct database *database, const char *text)
{
    if (!*text)
        return TEXT(NULL);

    struct sql_value digest = NUMBER((int64_t)XXH3_64bits(text, strlen(text)));
    if (!database_number(database, "SELECT 1 FROM texts WHERE digest = ?", VALUES(digest)))
        database_run(database, "INSERT INTO texts VALUES (?, ?)", VALUES(digest, TEXT(text)));
    return digest;
}

/* The values of the parameters ?2 to ?9 in both statements below. */
#define DETAILS(database, new)                                                           \
    TEXT((new)->host), TEXT((new)->version), TEXT((new)->program), NUMBER((new)->count), \
        NUMBER((new)->richness), share_text(database, (new)->labels.text),               \
        share_text(database, (new)->keywords.context), share_text(database, (new)->keywords.stack)

int64_t crash_row_add(struct database *database, const struct submission *new, int64_t group)
{
    database_run(
        database,
        "INSERT INTO occurrences (id, host, version, program, count, richness, labels,"
        " context, stack, group_number, time)"
        " VALUES (?, nullif(?, ''), nullif(?, ''), nullif(?, ''), ?, ?, ?, ?, ?, ?, ?)",
        VALUES(REPORT_ID(new->id), DETAILS(database, new), NUMBER(group), NUMBER(new->time)));

    int64_t occurrence = sqlite3_last_insert_rowid(database->handle);
    bug_on_crash(database, occurrence, group, new->lacks_names);
    return occurrence;
}

void crash_row_update(struct database *database, int64_t occurrence, const struct submission *new)
{
    database_run(database,
                 "UPDATE occurrences SET host = coalesce(host, nullif(?2, '')),"
                 " version = coalesce(version, nullif(?3, '')), program = nullif(?4, ''),"
                 " count = max(count, ?5), richness = max(richness, ?6),"
                 " labels = coalesce(labels, ?7), context = coalesce(context, ?8), stack = ?9"
                 " WHERE number = ?1",
                 VALUES(NUMBER(occurrence), DETAILS(database, new)));
}
