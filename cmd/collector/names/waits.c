#include "cmd/collector/names/waits.h"

#include "cmd/collector/database/database.h"
#include "report/clip.h"
#include "report/module_status.h"

static void add_builds(struct needed_builds *needed, json_object *report, bool that_lack)
{
    json_object *modules = json_get(report, "modules");

    JSON_FOR_EACH (module, modules) {
        const char *id = json_get_text(module, "build_id"),
                   *path = json_get_text_or(module, "path", "");
        /* The vDSO is the kernel's, and has no file. */
        if (needed->count == MAX_NEEDED_BUILDS ||
            strcmp(json_get_text_or(module, "status", ""),
                   inquest_module_status_name(INQUEST_MODULE_NOT_NEEDED)) == 0 ||
            !is_build_id(id) || strcmp(path, "[vdso]") == 0 ||
            report_lacks_files_of(report, module) != that_lack)
            continue;
        struct needed_build *build = &needed->items[needed->count++];
        snprintf(build->id, sizeof build->id, "%s", id);
        *(char *)mempcpy(build->path, path, clipped_length(path, sizeof build->path - 1)) = '\0';
    }
}

void needed_builds_read(struct needed_builds *needed, json_object *report)
{
    needed->count = 0;
    add_builds(needed, report, true);
    needed->lacking_count = needed->count;
    add_builds(needed, report, false);
}

static int64_t find_or_add_build(struct database *database, const struct needed_build *build,
                                 int64_t occurrence)
{
    int64_t number = database_number(database, "SELECT number FROM builds WHERE id = ?",
                                     VALUES(TEXT(build->id)));

    if (number)
        return number;
    database_run(database, "INSERT INTO builds (id, path, path_from) VALUES (?, ?, ?)",
                 VALUES(TEXT(build->id), TEXT(build->path), NUMBER(occurrence)));
    return sqlite3_last_insert_rowid(database->handle);
}

void waits_add(struct database *database, int64_t occurrence, const struct needed_builds *needed)
{
    bool has_core = needed->count > needed->lacking_count &&
                    database_number(database, "SELECT 1 FROM cores WHERE occurrence = ?",
                                    VALUES(NUMBER(occurrence)));
    size_t count = has_core ? needed->count : needed->lacking_count;

    for (size_t i = 0; i < count; i++) {
        int64_t build = find_or_add_build(database, &needed->items[i], occurrence);
        database_run(database,
                     "INSERT OR IGNORE INTO waits SELECT number, ?2, time FROM occurrences WHERE "
                     "number = ?1",
                     VALUES(NUMBER(occurrence), NUMBER(build)));
        if (database_number(database, "SELECT contents FROM builds WHERE number = ?",
                            VALUES(NUMBER(build))))
            database_run(database, "INSERT OR IGNORE INTO naming_queue VALUES (?)",
                         VALUES(NUMBER(occurrence)));
    }
}
