/* Which builds a report waits for. Recording that is the only part of naming that happens while a
 * report is received. */
#pragma once

#include "cmd/symbols/build_file.h"

struct database;

enum { MAX_NEEDED_BUILDS = 24 };

/* The modules that a report has frames in. Those that lacked files come first. */
struct needed_builds {
    size_t count, lacking_count;
    struct needed_build {
        build_id_string id;
        char path[191];
    } items[MAX_NEEDED_BUILDS];
};

void needed_builds_read(struct needed_builds *needed, json_object *report);

/* In the writer's transaction, once the report is stored. It is queued for naming if any of the
 * files are there. A report with a core waits for the files of all its frames, since the collector
 * needs those to walk its stacks. */
void waits_add(struct database *database, int64_t occurrence, const struct needed_builds *needed);
