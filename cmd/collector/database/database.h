/* A connection to the collector's SQLite file, for one thread at a time. Data reaches a statement
 * only as a bound value. A failure sticks: until the transaction ends, later statements do nothing,
 * so that only database_end() needs checking. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/table.h"
#include "lib/inquest.h"
#include "report/json_value.h"

#include <sqlite3.h>

enum database_role { DATABASE_WRITER, DATABASE_READER };

struct database {
    enum database_role role;
    sqlite3 *handle;
    struct table statements; /* by the address of their text, which is a literal */
    struct inquest_error failure;
};

/* The writer makes the file or brings it up to date, so it comes first. */
bool database_open(struct database *database, const char *folder, enum database_role role,
                   struct inquest_error *error);
void database_close(struct database *database);

struct sql_value {
    enum { VALUE_END, VALUE_NUMBER, VALUE_TEXT, VALUE_BLOB, VALUE_ID } kind;
    int64_t number; /* or a blob's size */
    const char *data;
};

#define VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {VALUE_END}})
#define NUMBER(number) ((struct sql_value){VALUE_NUMBER, (number)})
#define TEXT(text) ((struct sql_value){VALUE_TEXT, 0, (text)}) /* may be NULL */
#define BLOB(buffer) ((struct sql_value){VALUE_BLOB, (int64_t)(buffer).size, (buffer).data})
#define REPORT_ID(hex) ((struct sql_value){VALUE_ID, 0, (hex)})

void database_begin(struct database *database);
/* Commits. True once the transaction is on the disk; on failure it is rolled back. */
bool database_end(struct database *database, struct inquest_error *error);

/* Fails the transaction with "out of memory". Returns false. */
bool database_fail_for_memory(struct database *database);

/* Any number of statements, with no values. */
void database_run_script(struct database *database, const char *script);
/* `values` may be NULL. Returns how many rows an INSERT, UPDATE or DELETE changed. */
int database_run(struct database *database, const char *sql, const struct sql_value *values);
/* The first column of the first row, or 0. */
int64_t database_number(struct database *database, const char *sql, const struct sql_value *values);
/* Likewise, or an empty buffer. */
struct buffer database_blob(struct database *database, const char *sql,
                            const struct sql_value *values);
/* An object with a member for each column that is not NULL; NULL if there is no row. */
json_object *database_row(struct database *database, const char *sql,
                          const struct sql_value *values);
/* An array of those. */
json_object *database_rows(struct database *database, const char *sql,
                           const struct sql_value *values);
/* `visit` reads each row's columns, and returns false when it is out of memory. */
void database_visit(struct database *database, const char *sql, const struct sql_value *values,
                    bool (*visit)(void *context, sqlite3_stmt *row), void *context);
