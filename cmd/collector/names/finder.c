#include "cmd/collector/names/finder.h"

#include "cmd/collector/names/names.h"
#include "cmd/collector/names/search_folders.h"
#include "cmd/collector/pause.h"
#include "cmd/common/messages.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"

#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum { FETCH_SECONDS = 600, REFETCH_SECONDS = 3600, RETRY_SECONDS = 60 };
/* The search folders are walked for at most a hundredth of the time. */
enum { WALK_SHARE = 100, SHORTEST_WALK_PAUSE = 2, LONGEST_WALK_PAUSE = 600 };
static const double polling_seconds = 0.5;

static bool copy_to_store(struct store *store, int fd, const char *id, struct inquest_error *error)
{
    CLEANUP(incoming_file_deinit) struct incoming_file incoming = {0};
    struct stat status = {0};
    bool is_kept;

    fstat(fd, &status);
    if (!incoming_file_begin(&incoming, store, (uint64_t)status.st_size, error))
        return false;
    for (off_t done = 0; done < status.st_size;)
        if (sendfile(incoming.fd, fd, &done, 1 << 30) <= 0)
            return error_set(error, INQUEST_ERROR_SYSTEM, "cannot store the file: %m");
    return incoming_file_finish(&incoming, id, &is_kept, error);
}

/* False if it is worth trying again soon. */
static bool fetch(struct names *names, enum inquest_artifact artifact, const char *id)
{
    struct debuginfod *debuginfod = &names->debuginfod;
    unsigned wanted = artifact == INQUEST_ARTIFACT_EXECUTABLE ? HAS_CODE : HAS_DWARF;
    struct inquest_error error;

    if (names->is_stopping || stored_contents(names->store.folder, ANY_FILE, id) & wanted)
        return true;
    debuginfod_reset(debuginfod);
    AUTO_CLOSE int fd = debuginfod_fetch(debuginfod, artifact, id);
    if (fd < 0)
        return debuginfod->is_not_there;
    if (copy_to_store(&names->store, fd, id, &error))
        return true;
    complain("cannot keep what debuginfod has for build-id %s: %s", id, error.message);
    return error.kind != INQUEST_ERROR_SYSTEM;
}

static void set_next_fetch(struct database_writer *writer, void *values)
{
    database_run(&writer->database, "UPDATE builds SET next_fetch = ? WHERE id = ?", values);
}

/* False if no build is due. */
static bool fetch_next_build(struct names *names)
{
    AUTO_JSON json_object *due =
        names_read_rows(names,
                        "SELECT id FROM builds WHERE waiting AND next_fetch <= ?1"
                        " AND contents & ?2 != ?2 ORDER BY next_fetch, waiting DESC LIMIT 1",
                        VALUES(NUMBER(time(NULL)), NUMBER(HAS_CODE | HAS_WHOLE_DWARF)));
    build_id_string supplement;
    struct inquest_error error;

    if (!json_count(due))
        return false;
    const char *id = json_get_text(json_object_array_get_idx(due, 0), "id");
    bool is_settled = fetch(names, INQUEST_ARTIFACT_DEBUG_INFO, id) &&
                      (!stored_lacks_supplement(names->store.folder, id, supplement) ||
                       fetch(names, INQUEST_ARTIFACT_DEBUG_INFO, supplement)) &&
                      fetch(names, INQUEST_ARTIFACT_EXECUTABLE, id);
    int64_t next = time(NULL) + (is_settled ? REFETCH_SECONDS : RETRY_SECONDS);
    return !names->is_stopping &&
           database_writer_transact(names->writer, set_next_fetch,
                                    (void *)VALUES(NUMBER(next), TEXT(id)), &error);
}

void *finder_run(void *context)
{
    struct names *names = context;
    CLEANUP(folder_index_deinit) struct folder_index index = {0};
    bool has_servers = debuginfod_has_servers();
    double next_walk = 0, pause = 0;

    names->debuginfod.seconds = FETCH_SECONDS;
    /* Downloads go to the store, so the client's own cache is not needed. */
    names->debuginfod.no_cache = true;
    while (pause_unless(&names->is_stopping, pause)) {
        if (clock_seconds() > next_walk) {
            double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
            folder_index_update(&index, names);
            double cost = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
            next_walk = clock_seconds() +
                        MIN(MAX(WALK_SHARE * cost, SHORTEST_WALK_PAUSE), LONGEST_WALK_PAUSE);
        }
        if (!has_servers && !names->search.count)
            break;
        pause = has_servers && fetch_next_build(names) ? 0 : polling_seconds;
    }
    return NULL;
}
