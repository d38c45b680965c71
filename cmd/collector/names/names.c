#include "cmd/collector/names/names.h"

#include "cmd/collector/names/finder.h"
#include "cmd/collector/names/namer.h"
#include "cmd/common/arguments.h"
#include "cmd/index/index_folder.h"
#include "lib/base/error.h"
#include "lib/base/folder.h"

#include <errno.h>
#include <poll.h>

enum { SEARCH = 0x700, SYMBOLS_LIMIT, INDEX_LIMIT, KEEP_CORES, CORES_LIMIT };

static const struct argp_option option_list[] = {
    {"search", SEARCH, "DIR", 0,
     "Also take binaries and debug files from this folder. May be repeated"},
    {"symbols-limit", SYMBOLS_LIMIT, "MIB", 0,
     "How many MiB of uploaded binaries and debug files to keep (default: 10240)"},
    {"index-limit", INDEX_LIMIT, "MIB", 0,
     "Keep up to MIB of indexes of large debug files (default: 4096); 0 makes none"},
    {"keep-cores", KEEP_CORES, "N", 0,
     "Keep N slim cores for each group (default: 3); 0 accepts none"},
    {"cores-limit", CORES_LIMIT, "MIB", 0,
     "How many MiB of slim cores to keep in all (default: 1024)"},
    {0},
};

static error_t add_search_folder(struct names *names, struct argp_state *state, const char *folder)
{
    AUTO_DIR DIR *listing = opendir(folder);
    char *path = listing ? realpath(folder, NULL) : NULL;

    if (!path)
        argp_failure(state, EXIT_FAILURE, errno, "cannot use the search folder %s", folder);
    if (ARRAY_PUSH(&names->search, path))
        return 0;
    free(path);
    return ENOMEM;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct names *names = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        *names = (struct names){.symbols_mib = 10240,
                                .index_mib = DEFAULT_INDEX_MIB,
                                .cores_mib = 1024,
                                .cores_per_group = 3};
        return 0;
    case SEARCH:
        return add_search_folder(names, state, value);
    case SYMBOLS_LIMIT:
        names->symbols_mib = parse_number(state, "--symbols-limit", value, 1, 1 << 30);
        return 0;
    case INDEX_LIMIT:
        names->index_mib = parse_number(state, "--index-limit", value, 0, MAX_INDEX_MIB);
        return 0;
    case KEEP_CORES:
        names->cores_per_group = parse_number(state, "--keep-cores", value, 0, 1000);
        return 0;
    case CORES_LIMIT:
        names->cores_mib = parse_number(state, "--cores-limit", value, 1, 1 << 20);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp names_argp = {option_list, parse_option};

static bool list_parser_arguments(struct names *names)
{
    bool ok = ARRAY_PUSH(&names->parser_argv, "inquest-parse") &&
              ARRAY_PUSH(&names->parser_argv, names->store.path);

    ARRAY_FOR_EACH (folder, &names->search)
        ok &= ARRAY_PUSH(&names->parser_argv, *folder);
    ok &= ARRAY_PUSH(&names->parser_argv, NULL);
    names->store.parser_argv = names->parser_argv.items;
    return ok;
}

static bool start_thread(struct names *names, struct background *background, void *(*run)(void *))
{
    background->parser.argv = names->parser_argv.items;
    errno = pthread_create(&background->thread, NULL, run, names);
    return (background->is_running = !errno);
}

bool names_start(struct names *names, const char *data_folder, struct database_writer *writer,
                 struct inquest_error *error)
{
    names->writer = writer;
    names->reader_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    names->store.limit = (uint64_t)names->symbols_mib << 20;
    if (!store_open(&names->store, data_folder, error) ||
        !database_open(&names->reader, data_folder, DATABASE_READER, error))
        return false;
    return (list_parser_arguments(names) && start_thread(names, &names->namer, namer_run) &&
            start_thread(names, &names->finder, finder_run)) ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot start naming reports: %m");
}

/* What is cut short is done again after the next start. */
static void stop_thread(struct names *names, struct background *background)
{
    while (background->is_running && pthread_tryjoin_np(background->thread, NULL) != 0) {
        parser_interrupt(&background->parser);
        debuginfod_interrupt(&names->debuginfod);
        poll(NULL, 0, 5);
    }
}

void names_stop(struct names *names)
{
    names->is_stopping = true;
    stop_thread(names, &names->namer);
    stop_thread(names, &names->finder);
    database_close(&names->reader);
    store_close(&names->store);
    ARRAY_FOR_EACH (folder, &names->search)
        free(*folder);
    free(names->search.items);
    free(names->parser_argv.items);
}

struct database *names_begin_reading(struct names *names)
{
    pthread_mutex_lock(&names->reader_lock);
    database_begin(&names->reader);
    return &names->reader;
}

bool names_end_reading(struct names *names, struct inquest_error *error)
{
    bool is_read = database_end(&names->reader, error);

    pthread_mutex_unlock(&names->reader_lock);
    return is_read;
}

json_object *names_read_rows(struct names *names, const char *sql, const struct sql_value *values)
{
    AUTO_JSON json_object *rows = database_rows(names_begin_reading(names), sql, values);
    struct inquest_error ignored;

    return names_end_reading(names, &ignored) ? json_object_get(rows) : NULL;
}
