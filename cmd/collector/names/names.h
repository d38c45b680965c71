/* The part of the collector that gives stripped programs' reports their names.
 *
 * Intake only notes which builds a report waits for (waits.h). Files come into the store (store.h)
 * from `inquest symbols` (symbol_requests.h), and from the search folders and debuginfod servers
 * (finder.h). The namer (namer.h) has the sandboxed helper (parser.h) name the reports that can
 * gain from them, with a slim core if a host sent one (cores.h), and stores and regroups the
 * results. */
#pragma once

#include "cmd/analyze/debuginfod.h"
#include "cmd/collector/database/writer.h"
#include "cmd/collector/names/parser.h"
#include "cmd/collector/names/store.h"
#include "lib/base/array.h"

#include <argp.h>

struct names {
    ARRAY(char *) search; /* absolute paths */
    unsigned symbols_mib, index_mib, cores_mib, cores_per_group;

    struct database_writer *writer;
    struct database reader;
    pthread_mutex_t reader_lock;
    struct store store;
    ARRAY(char *) parser_argv;

    atomic_bool is_stopping;
    struct background {
        pthread_t thread;
        bool is_running;
        struct parser parser;
    } namer, finder;
    struct debuginfod debuginfod; /* the finder's */
};

/* Its input is a zeroed struct names. */
extern const struct argp names_argp;

/* The signals that stop the collector must be blocked by now, since this starts threads. */
bool names_start(struct names *names, const char *data_folder, struct database_writer *writer,
                 struct inquest_error *error);
/* Also for one that has not been started. */
void names_stop(struct names *names);

/* Any thread may read between these two. False if that failed. */
struct database *names_begin_reading(struct names *names);
bool names_end_reading(struct names *names, struct inquest_error *error);
/* One query in that way. NULL on failure. */
json_object *names_read_rows(struct names *names, const char *sql, const struct sql_value *values);
