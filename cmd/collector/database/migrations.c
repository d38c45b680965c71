#include "cmd/collector/database/migrations.h"

#include "cmd/collector/embedded.h"
#include "lib/base/array.h"

static void create_tables(struct database *database)
{
    database_run_script(database, collector_schema);
}

static void prepare_for_regrouping(struct database *database)
{
    database_run_script(database, collector_schema_2);
    database_run_script(database, collector_query_schema);
    database_run_script(database, collector_bugs_schema);
    database_run_script(database, collector_names_schema);
}

/* A file of version N has had the first N steps. A step that has been released never changes: add
 * another. A step may run SQL, or read and rewrite rows in C; to fail, it sets database->failure.
 */
static void (*const steps[])(struct database *) = {create_tables, prepare_for_regrouping};

const int database_version = LENGTH(steps);

void migrations_apply(struct database *database, int64_t version)
{
    for (; version < database_version && !database->failure.kind; version++)
        steps[version](database);
}
