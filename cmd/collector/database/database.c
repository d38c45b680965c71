#include "cmd/collector/database/database.h"

#include "cmd/collector/database/migrations.h"
#include "cmd/collector/version_order.h"
#include "lib/base/error.h"
#include "report/json_read.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { APPLICATION_ID = 0x696e7173 /* "inqs" */, BUSY_MILLISECONDS = 5000 };

static const char *const settings[] = {
    [DATABASE_WRITER] =
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768; PRAGMA secure_delete = ON;"
        /* With rare checkpoints, a page that is written often is copied only once. */
        "PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728",
    [DATABASE_READER] = "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY;"
                        "PRAGMA cache_size = -8192",
};

static bool succeeded(struct database *database, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;

    int cause = result == SQLITE_IOERR || result == SQLITE_CANTOPEN
                    ? sqlite3_system_errno(database->handle)
                    : 0;
    return error_set(&database->failure, INQUEST_ERROR_SYSTEM, "%s%s%s",
                     result == SQLITE_NOMEM ? "out of memory" : sqlite3_errmsg(database->handle),
                     cause ? ": " : "", cause ? strerror(cause) : "");
}

bool database_fail_for_memory(struct database *database)
{
    return !database->failure.kind && succeeded(database, SQLITE_NOMEM);
}

void database_run_script(struct database *database, const char *script)
{
    if (!database->failure.kind)
        succeeded(database, sqlite3_exec(database->handle, script, NULL, NULL, NULL));
}

/* In one transaction, so that a failure or a kill leaves the file as it was. */
static void migrate(struct database *database, int64_t version)
{
    char stamp[96];

    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, database_version);
    database_run_script(database, "BEGIN IMMEDIATE");
    migrations_apply(database, version);
    database_run_script(database, stamp);
    database_run_script(database, "COMMIT");
}

/* Nothing is written to a file before it is known to be ours. */
static void check_and_migrate(struct database *database)
{
    int64_t version = database_number(database, "PRAGMA user_version", NULL);
    bool is_ours = database_number(database, "PRAGMA application_id", NULL) == APPLICATION_ID;
    bool is_empty = !database_number(database, "SELECT count(*) FROM sqlite_schema", NULL);

    if (!is_empty && (!is_ours || version < 1))
        error_set(&database->failure, INQUEST_ERROR_UNSUPPORTED, "it is not inquest's database");
    else if (version > database_version)
        error_set(&database->failure, INQUEST_ERROR_UNSUPPORTED,
                  "it has version %" PRId64 ", from a newer inquest; this one reads up to %d",
                  version, database_version);
    database_run_script(database, settings[database->role]);
    if (!database->failure.kind && (is_empty || version < database_version))
        migrate(database, is_empty ? 0 : version);
}

/* In SQL: version_is_at_most(VERSION, OTHER). False if they cannot be ordered. */
static void version_is_at_most(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const char *version = (const char *)sqlite3_value_text(arguments[0]);
    const char *other = (const char *)sqlite3_value_text(arguments[1]);

    (void)count;
    sqlite3_result_int(context,
                       version && other && version_compare(version, other) <= VERSION_SAME);
}

bool database_open(struct database *database, const char *folder, enum database_role role,
                   struct inquest_error *error)
{
    char path[PATH_MAX + 32];

    *database = (struct database){.role = role};
    /* The "./" keeps a folder named file:x from being taken for a URI. */
    snprintf(path, sizeof path, "%s%s/reports.sqlite", *folder == '/' ? "" : "./", folder);
    if (succeeded(database,
                  sqlite3_open_v2(path, &database->handle,
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                  NULL))) {
        sqlite3_busy_timeout(database->handle, BUSY_MILLISECONDS);
        succeeded(database, sqlite3_create_function(database->handle, "version_is_at_most", 2,
                                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                                    version_is_at_most, NULL, NULL));
        check_and_migrate(database);
    }
    return !database->failure.kind || error_set(error, database->failure.kind, "cannot use %s: %s",
                                                path, database->failure.message);
}

void database_close(struct database *database)
{
    for (size_t i = 0; i < database->statements.capacity; i++)
        sqlite3_finalize(database->statements.slots[i].value);
    table_deinit(&database->statements);
    sqlite3_close(database->handle);
    database->handle = NULL;
}

static int bind_id(sqlite3_stmt *statement, int place, const char *hex)
{
    uint8_t bytes[ID_LENGTH / 2];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return sqlite3_bind_blob(statement, place, bytes, sizeof bytes, SQLITE_TRANSIENT);
}

static int bind_value(sqlite3_stmt *statement, int place, const struct sql_value *value)
{
    switch (value->kind) {
    case VALUE_TEXT:
        return sqlite3_bind_text(statement, place, value->data, -1, SQLITE_STATIC);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, place, value->data, value->number, SQLITE_STATIC);
    case VALUE_ID:
        return bind_id(statement, place, value->data);
    default:
        return sqlite3_bind_int64(statement, place, value->number);
    }
}

static sqlite3_stmt *prepare(struct database *database, const char *sql,
                             const struct sql_value *values)
{
    sqlite3_stmt *statement = table_get(&database->statements, (uintptr_t)sql);

    if (database->failure.kind)
        return NULL;
    if (!statement) {
        if (!succeeded(database, sqlite3_prepare_v3(database->handle, sql, -1,
                                                    SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
            return NULL;
        if (!table_put(&database->statements, (uintptr_t)sql, statement)) {
            sqlite3_finalize(statement);
            succeeded(database, SQLITE_NOMEM);
            return NULL;
        }
    }
    for (int i = 0; values && values[i].kind != VALUE_END; i++)
        if (!succeeded(database, bind_value(statement, i + 1, &values[i])))
            return NULL;
    return statement;
}

static void cleanup_statement(sqlite3_stmt **statement)
{
    sqlite3_reset(*statement);
}

static bool next_row(struct database *database, sqlite3_stmt *statement)
{
    int result = statement ? sqlite3_step(statement) : SQLITE_DONE;

    return succeeded(database, result) && result == SQLITE_ROW;
}

int database_run(struct database *database, const char *sql, const struct sql_value *values)
{
    CLEANUP(cleanup_statement) sqlite3_stmt *statement = prepare(database, sql, values);

    next_row(database, statement);
    return database->failure.kind ? 0 : sqlite3_changes(database->handle);
}

int64_t database_number(struct database *database, const char *sql, const struct sql_value *values)
{
    CLEANUP(cleanup_statement) sqlite3_stmt *statement = prepare(database, sql, values);

    return next_row(database, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

struct buffer database_blob(struct database *database, const char *sql,
                            const struct sql_value *values)
{
    CLEANUP(cleanup_statement) sqlite3_stmt *statement = prepare(database, sql, values);

    if (!next_row(database, statement))
        return (struct buffer){0};

    const void *data = sqlite3_column_blob(statement, 0);
    size_t size = (size_t)sqlite3_column_bytes(statement, 0);
    char *copy = data ? malloc(size) : NULL;
    succeeded(database, copy ? SQLITE_OK : SQLITE_NOMEM);
    return copy ? (struct buffer){memcpy(copy, data, size), size} : (struct buffer){0};
}

static json_object *build_row(sqlite3_stmt *statement)
{
    json_object *row = json_object_new_object();

    for (int i = 0; row && i < sqlite3_column_count(statement); i++) {
        bool is_number = sqlite3_column_type(statement, i) == SQLITE_INTEGER;
        const char *text = is_number ? NULL : (const char *)sqlite3_column_text(statement, i);
        if (is_number || text)
            json_object_object_add(
                row, sqlite3_column_name(statement, i),
                text ? json_text(text) : json_object_new_int64(sqlite3_column_int64(statement, i)));
    }
    return row;
}

json_object *database_row(struct database *database, const char *sql,
                          const struct sql_value *values)
{
    CLEANUP(cleanup_statement) sqlite3_stmt *statement = prepare(database, sql, values);
    json_object *row = NULL;

    if (next_row(database, statement) && !(row = build_row(statement)))
        succeeded(database, SQLITE_NOMEM);
    return row;
}

static bool add_row(void *rows, sqlite3_stmt *row)
{
    return json_append(rows, build_row(row));
}

json_object *database_rows(struct database *database, const char *sql,
                           const struct sql_value *values)
{
    json_object *rows = json_object_new_array();

    database_visit(database, sql, values, add_row, rows);
    return rows;
}

void database_visit(struct database *database, const char *sql, const struct sql_value *values,
                    bool (*visit)(void *context, sqlite3_stmt *row), void *context)
{
    CLEANUP(cleanup_statement) sqlite3_stmt *statement = prepare(database, sql, values);

    while (!database->failure.kind && next_row(database, statement))
        if (!visit(context, statement))
            database_fail_for_memory(database);
}

void database_begin(struct database *database)
{
    /* SQLite does not wait for another writer in a transaction that has already read. */
    database_run(database, database->role == DATABASE_WRITER ? "BEGIN IMMEDIATE" : "BEGIN", NULL);
}

bool database_end(struct database *database, struct inquest_error *error)
{
    database_run(database, "COMMIT", NULL);
    if (!database->failure.kind)
        return true;
    /* After some failures SQLite has rolled back by itself. */
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    /* On a full disk, the log cannot reach the size at which SQLite would empty it by itself. */
    if (database->role == DATABASE_WRITER)
        sqlite3_wal_checkpoint(database->handle, NULL);
    *error = database->failure;
    database->failure.kind = 0;
    return false;
}
