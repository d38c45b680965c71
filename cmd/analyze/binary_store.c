#include "cmd/analyze/binary_store.h"

#include "lib/base/io.h"
#include "lib/elf/elf_file.h"
#include "lib/input/spill_file.h"

#include <fnmatch.h>
#include <sys/param.h>
#include <xxhash.h>

/* The file is a series of these, each followed by its bytes unless an earlier one has the same.
 * Both start on a page. A record is written last, so one whose writer was killed is all zeros. */
struct record {
    uint64_t next, archive, offset, size, digest;
    int64_t modified;
    bool is_untied;
    char build_id[2 * 64 + 1];
    char path[3000];
};

bool binary_store_create(struct binary_store *store)
{
    *store = (struct binary_store){.fd = temporary_file_create()};
    return store->has_file = store->fd >= 0;
}

void binary_store_deinit(struct binary_store *store)
{
    if (store->has_file)
        close(store->fd);
    free(store->binaries.items);
    table_deinit(&store->latest);
    arena_deinit(&store->arena);
    *store = (struct binary_store){0};
}

static uint64_t key_for(uint64_t seed, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

size_t binary_store_latest(const struct binary_store *store, uint64_t archive, const char *which)
{
    const struct stored_binary *binary = table_get(&store->latest, key_for(archive, which));
    return binary ? binary->number : 0;
}

static const char *last_part(const char *path)
{
    const char *name = basename(path), *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* The same bytes under the same name, in the same archive. */
static uint64_t identity_of(const struct record *record)
{
    return key_for(record->digest + record->archive, last_part(record->path));
}

static void list_record(struct binary_store *store, const struct record *record)
{
    struct stored_binary *binary = ARENA_NEW(&store->arena, struct stored_binary);
    const char *name = last_part(record->path);
    bool is_compressed = fnmatch("?*.@(gz|xz|zst|bz2|lz4)", name, FNM_EXTMATCH) == 0;
    int length = (int)(is_compressed ? strrchr(name, '.') - name : (ptrdiff_t)strlen(name));
    struct inquest_packed_file file = {
        arena_string(&store->arena, record->path),
        arena_format(&store->arena, "%.*s", length, name),
        *record->build_id ? arena_string(&store->arena, record->build_id) : NULL,
        store->fd,
        record->offset,
        record->size,
        record->digest,
        record->modified};

    if (!binary || !file.path || !file.name || !ARRAY_PUSH(&store->binaries, binary))
        return;
    *binary = (struct stored_binary){file, record->archive, store->binaries.count};
    const uint64_t keys[] = {
        record->digest, identity_of(record), key_for(record->archive, ANY_BINARY),
        key_for(record->archive, record->is_untied ? UNTIED_BINARY : record->build_id)};
    for (size_t i = 0; i < LENGTH(keys); i++)
        table_put(&store->latest, keys[i], binary);
}

static void list_new_records(struct binary_store *store)
{
    struct record record;

    for (; read_at(store->fd, &record, sizeof record, store->end) == sizeof record &&
           record.next > store->end;
         store->end = record.next)
        list_record(store, &record);
}

/* This kind of lock belongs to the process, not to the descriptor that they all share. */
static void set_lock(const struct binary_store *store, short type)
{
    TEMP_FAILURE_RETRY(fcntl(store->fd, F_SETLKW, &(struct flock){.l_type = type}));
}

void binary_store_refresh(struct binary_store *store)
{
    if (!store->has_file)
        return;
    set_lock(store, F_RDLCK);
    list_new_records(store);
    set_lock(store, F_UNLCK);
}

/* Returns why it could not, or NULL. */
static const char *append(struct binary_store *store, struct record *record, const uint8_t *bytes)
{
    _Static_assert(sizeof *record <= 4096, "a record fits the smallest page");
    uint64_t page = (uint64_t)getpagesize();
    const struct stored_binary *same = table_get(&store->latest, record->digest);
    struct spill_file file = {store->fd, .written = store->end};

    record->offset = same ? same->file.offset : store->end + page;
    record->next = store->end + page + (same ? 0 : roundup(record->size, page));
    /* What a killed writer left goes first, since zeros are not written. */
    if (!is_within_file_limit(record->next) || ftruncate(store->fd, (off_t)store->end) != 0 ||
        ftruncate(store->fd, (off_t)record->next) != 0)
        return "the temporary file could not be written";
    if (!same)
        spill_file_write(&file, record->offset, bytes, record->size);
    if (!file.stopped)
        spill_file_write(&file, store->end, (const uint8_t *)record, sizeof *record);
    return file.stopped;
}

static void cleanup_elf_file(struct elf_file **file)
{
    elf_file_destroy(*file);
}

bool binary_store_add(struct binary_store *store, uint64_t archive, const char *path, int fd,
                      time_t modified, struct inquest_error *error)
{
    CLEANUP(cleanup_elf_file) struct elf_file *file = elf_file_open(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    const char *refusal = "no temporary file could be made (set TMPDIR)";
    struct record record;

    /* With a damaged header it is of no more use than any other data. */
    if (!file)
        return errno == ENOEXEC || error_set(error, INQUEST_ERROR_SYSTEM, "cannot map it: %m");
    memset(&record, 0, sizeof record);
    record.archive = archive;
    record.size = bytes_left(&file->bytes);
    record.digest = XXH3_64bits(file->bytes.at, record.size) | 1;
    record.modified = modified;
    record.is_untied = !file->identity.build_id || !file->layout.count;
    snprintf(record.build_id, sizeof record.build_id, "%s", file->identity.build_id ?: "");
    size_t length = strlen(path);
    snprintf(record.path, sizeof record.path, "%s",
             path + length - MIN(length, sizeof record.path - 1));
    if (store->has_file) {
        set_lock(store, F_WRLCK);
        list_new_records(store);
        refusal = table_get(&store->latest, identity_of(&record))
                      ? NULL
                      : append(store, &record, file->bytes.at);
        set_lock(store, F_UNLCK);
    }
    return !refusal ||
           error_set(error, INQUEST_ERROR_LIMIT, "it must be copied to be read, but %s", refusal);
}

bool binary_store_offer(const struct binary_store *store, uint64_t archive, size_t after,
                        struct inquest_session *session)
{
    for (size_t i = after; i < store->binaries.count; i++)
        if (store->binaries.items[i]->archive == archive &&
            !inquest_session_add_file(session, &store->binaries.items[i]->file))
            return false;
    return true;
}
