#include "cmd/collector/names/store.h"

#include "cmd/collector/names/parser.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/folder_quota.h"
#include "lib/base/io.h"
#include "lib/base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

/* whole_file_sweep() knows this prefix. */
#define INCOMING_NAME ".inquest-XXXXXX"

static bool describe_file(void *context, struct quota_file *file, const struct stat *status)
{
    (void)context;
    file->time = MAX(nanoseconds(status->st_atim), nanoseconds(status->st_mtim));
    return build_id_length(file->name);
}

static bool remove_file(void *context, const struct quota_file *file)
{
    const struct store *store = context;
    build_id_string id;

    if (unlinkat(store->folder, file->name, 0) != 0)
        return false;
    snprintf(id, sizeof id, "%.*s", (int)build_id_length(file->name), file->name);
    if (!(stored_contents(store->folder, ANY_FILE, id) & HAS_DWARF))
        unlinkat(store->folder, stored_supplement_name(id).text, 0);
    return true;
}

static void enforce_quota(struct store *store)
{
    folder_quota_enforce(&(struct folder_quota){store->limit, .describe = describe_file,
                                                .remove = remove_file, .context = store},
                         store->folder);
}

bool store_open(struct store *store, const char *data_folder, struct inquest_error *error)
{
    AUTO_FREE char *found = NULL;

    store->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (asprintf(&found, "%s/symbols/" FOUND_FOLDER, data_folder) < 0 ||
        !(store->path = strndup(found, strlen(found) - sizeof FOUND_FOLDER)))
        return error_no_memory(error);
    store->folder =
        make_private_folder(found) ? open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (store->folder < 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot use the folder %s: %m", store->path);
    whole_file_sweep(store->path, 0);
    enforce_quota(store);
    return true;
}

void store_close(struct store *store)
{
    if (store->path)
        cleanup_close(&store->folder);
    free(store->path);
}

bool incoming_file_begin(struct incoming_file *incoming, struct store *store, uint64_t size,
                         struct inquest_error *error)
{
    if (size > store->limit)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "the file is larger than the collector's --symbols-limit of %" PRIu64
                         " MiB",
                         store->limit >> 20);
    *incoming = (struct incoming_file){store, size, .fd = -1};
    if (atomic_fetch_add(&store->arriving, size) + size > store->limit)
        return error_set(error, INQUEST_ERROR_SYSTEM, "the collector is busy with other files");
    snprintf(incoming->path, sizeof incoming->path, "%s/" INCOMING_NAME, store->path);
    incoming->fd = mkostemp(incoming->path, O_CLOEXEC);
    return incoming->fd >= 0 || error_set(error, INQUEST_ERROR_SYSTEM, "cannot store the file: %m");
}

bool incoming_file_write(struct incoming_file *incoming, const void *data, size_t size)
{
    incoming->written += size;
    return write_at(incoming->fd, data, size, incoming->written - size);
}

void incoming_file_deinit(struct incoming_file *incoming)
{
    if (!incoming->store)
        return;
    if (incoming->fd >= 0 && *incoming->path)
        unlink(incoming->path);
    cleanup_close(&incoming->fd);
    incoming->store->arriving -= incoming->size;
    incoming->store = NULL;
}

void store_link_supplement(const struct store *store, const struct build_file *file)
{
    if (!*file->supplement || stored_contents(store->folder, ANY_FILE, file->id) & HAS_DWARF)
        return;
    unlinkat(store->folder, stored_supplement_name(file->id).text, 0);
    (void)!symlinkat(file->supplement, store->folder, stored_supplement_name(file->id).text);
}

void store_mark_used(const struct store *store, const char *id)
{
    struct timespec times[2] = {[1].tv_nsec = UTIME_OMIT};

    /* The kernel's own clock for files may not tell two uses apart. */
    clock_gettime(CLOCK_REALTIME, times);
    for (unsigned contents = 1; contents <= ALL_CONTENTS; contents++)
        utimensat(store->folder, stored_name(FILE_KEPT, id, contents).text, times, 0);
}

static bool put_in_place(struct incoming_file *incoming, const struct build_file *file)
{
    struct store *store = incoming->store;

    store_link_supplement(store, file);
    if (renameat(AT_FDCWD, incoming->path, store->folder,
                 stored_name(FILE_KEPT, file->id, file->contents).text))
        return false;
    *incoming->path = '\0';
    bool is_durable = fsync(store->folder) == 0 || errno == EINVAL;
    for (unsigned lesser = 1; is_durable && lesser < file->contents; lesser++)
        if (!(lesser & ~file->contents))
            unlinkat(store->folder, stored_name(FILE_KEPT, file->id, lesser).text, 0);
    store_mark_used(store, file->id);
    /* Make the new file the latest used, so that it stays if the build's files do not all fit. */
    struct timespec times[2] = {[1].tv_nsec = UTIME_OMIT};
    clock_gettime(CLOCK_REALTIME, times);
    futimens(incoming->fd, times);
    enforce_quota(store);
    store->version++;
    return is_durable;
}

static bool check_and_keep(struct incoming_file *incoming, const char *id, bool *is_kept,
                           struct inquest_error *error)
{
    CLEANUP(parser_stop) struct parser parser = {incoming->store->parser_argv};
    struct inquest_error why;
    struct build_file file;

    if (!parser_inspect(&parser, incoming->path, &file, &why))
        return error_set(error, why.kind, "%s%s",
                         why.kind == INQUEST_ERROR_SYSTEM ? "" : "the file ", why.message);
    if (strcmp(file.id, id) != 0)
        return error_set(error, INQUEST_ERROR_DAMAGED, "the file has another build-id, %s",
                         file.id);
    *is_kept = file.contents & ~stored_contents(incoming->store->folder, FILE_KEPT, id);
    return !*is_kept || put_in_place(incoming, &file) ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot store the file: %m");
}

bool incoming_file_finish(struct incoming_file *incoming, const char *id, bool *is_kept,
                          struct inquest_error *error)
{
    /* Sync before taking the lock, so that a large file does not hold up other uploads. */
    if (fdatasync(incoming->fd) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot store the file: %m");
    pthread_mutex_lock(&incoming->store->lock);
    bool is_sound = check_and_keep(incoming, id, is_kept, error);
    pthread_mutex_unlock(&incoming->store->lock);
    return is_sound;
}
