#include "cmd/upload/spool.h"

#include "cmd/common/state_folder.h"
#include "cmd/upload/body.h"
#include "cmd/upload/protocol.h"
#include "cmd/upload/spool_cores.h"
#include "cmd/upload/spool_quota.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/io.h"
#include "lib/base/whole_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { ABANDONED_SECONDS = 3600, MAX_HOLD_SECONDS = 3600, MAX_FOLDER = PATH_MAX - 128 };

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const struct spool *spool, bool refused, const char *name,
                           const char *suffix)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s%s%s", spool->folder,
             refused ? REFUSED_FOLDER "/" : "", name, suffix);
    return path;
}

static struct path waiting_path(const struct spool *spool, const struct spool_entry *entry)
{
    char user[sizeof entry->user + 1];

    snprintf(user, sizeof user, "%s%s", entry->user, *entry->user ? "." : "");
    return path_in(spool, false, user, entry->name);
}

/* A URL can hold a secret, so its folder is named by a hash: the same for the ways of spelling one
 * collector's address. */
static uint64_t destination_hash(const char *url)
{
    const char *authority = strstr(url, "://");
    const char *path = strchrnul(authority ? authority + 3 : url, '/');
    bool is_default = strcmp(path, "/") == 0 || strcmp(path, REPORTS_PATH) == 0;

    return XXH3_64bits(url, is_default ? (size_t)(path - url) : strlen(url));
}

struct spool_name spool_folder_name(const char *url)
{
    struct spool_name name;

    snprintf(name.text, sizeof name.text, "%d-%016" PRIx64, SPOOL_VERSION, destination_hash(url));
    return name;
}

long spool_folder_version(const char *name)
{
    char *rest;
    long version = strtol(name, &rest, 10);

    return *rest == '-' && is_hex(rest + 1, 16) ? version : 0;
}

static bool check_version(const char *spool_folder, struct inquest_error *error)
{
    AUTO_DIR DIR *folder = opendir(spool_folder);

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        long version = spool_folder_version(entry->d_name);
        if (version > SPOOL_VERSION)
            return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                             "the spool %s has version %ld, from a newer inquest; this one reads "
                             "version %d",
                             spool_folder, version, SPOOL_VERSION);
    }
    return true;
}

bool spool_init(struct spool *spool, const char *spool_folder, const char *url, unsigned limit_mib,
                struct inquest_error *error)
{
    AUTO_FREE char *own = spool_folder ? NULL : state_folder("spool");
    char *folder;

    *spool = (struct spool){.limit = (uint64_t)(limit_mib ? limit_mib : DEFAULT_SPOOL_MIB) << 20};
    if (!spool_folder && !(spool_folder = own))
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "HOME is not set, so there is no spool; name one with --spool");
    if (!*spool_folder || strlen(spool_folder) > MAX_FOLDER)
        return error_set(error, INQUEST_ERROR_SYSTEM, "the spool's name is empty or too long");
    if (!check_version(spool_folder, error))
        return false;
    if (asprintf(&folder, "%s/%s", spool_folder, spool_folder_name(url).text) < 0)
        return error_no_memory(error);
    spool->folder = folder;
    return make_private_folder(folder) ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot make the spool %s: %m", folder);
}

void spool_deinit(struct spool *spool)
{
    free(spool->folder);
}

static void set_name(struct spool_entry *entry, const struct buffer *json)
{
    snprintf(entry->name, sizeof entry->name, "%s-%s-%016" PRIx64 ".json", entry->signature,
             entry->id, (uint64_t)XXH3_64bits(json->data, json->size));
}

bool spool_add(struct spool *spool, json_object *report, struct share_options share,
               struct inquest_error *error)
{
    AUTO_BUFFER struct buffer json = {0};
    json_object *process = json_get(report, "process");
    struct spool_entry entry = {0};

    if (!report_check(report, error))
        return false;
    if (!upload_body_serialize(report, share, &json))
        return error_no_memory(error);
    if (json.size > spool->limit)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "it is larger than the whole spool, of %" PRIu64
                         " MiB; raise --spool-limit",
                         spool->limit >> 20);
    memcpy(entry.signature, json_get_text(json_get(report, "signature"), "hash"), HASH_LENGTH);
    memcpy(entry.id, json_get_text(report, "id"), ID_LENGTH);
    if (json_get(process, "uid"))
        snprintf(entry.user, sizeof entry.user, "%" PRIu32,
                 (uint32_t)json_get_number(process, "uid"));
    set_name(&entry, &json);
    entry.size = json.size;
    if (!whole_file_write(waiting_path(spool, &entry).text, FILE_PRIVATE, json.data, json.size))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot write to the spool %s: %m",
                         spool->folder);
    spool->added = entry;
    spool->is_over_limit = spool_quota_charge(spool);
    return true;
}

bool spool_parse_name(struct spool_entry *entry, const char *name)
{
    size_t digits = strspn(name, "0123456789");
    int end = 0;

    if (digits && digits < sizeof entry->user && name[digits] == '.') {
        memcpy(entry->user, name, digits);
        name += digits + 1;
    }
    return sscanf(name, "%16[0-9a-f]-%32[0-9a-f]-%*16[0-9a-f].json%n", entry->signature, entry->id,
                  &end) == 2 &&
           end && !name[end] && memccpy(entry->name, name, '\0', sizeof entry->name);
}

static int compare_times(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? COMPARE(a.tv_sec, b.tv_sec) : COMPARE(a.tv_nsec, b.tv_nsec);
}

static int compare_ages(const void *left, const void *right)
{
    const struct spool_entry *a = left, *b = right;

    return compare_times(a->spooled, b->spooled);
}

static int compare_tries(const void *left, const void *right)
{
    const struct spool_entry *a = left, *b = right;

    return compare_times(a->last_tried, b->last_tried);
}

void spool_sort_for_sending(spool_entries *entries)
{
    ARRAY_SORT(entries, compare_tries);
}

bool spool_list(const struct spool *spool, bool refused, spool_entries *entries,
                struct inquest_error *error)
{
    AUTO_DIR DIR *folder = opendir(path_in(spool, refused, "", "").text);
    struct stat status;

    if (!folder)
        return errno == ENOENT || error_set(error, INQUEST_ERROR_SYSTEM,
                                            "cannot read the spool %s: %m", spool->folder);
    for (const struct dirent *file; (file = readdir(folder));) {
        if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct spool_entry entry = {.spooled = status.st_mtim,
                                    .last_tried = status.st_ctim,
                                    .size = (uint64_t)status.st_size,
                                    .refused = refused};
        if (spool_parse_name(&entry, file->d_name) && !ARRAY_PUSH(entries, entry))
            return error_no_memory(error);
    }
    whole_file_sweep(path_in(spool, refused, "", "").text, ABANDONED_SECONDS);
    ARRAY_SORT(entries, compare_ages);
    return true;
}

enum claim_result spool_claim(const struct spool *spool, const struct spool_entry *entry,
                              struct claim *claim, struct inquest_error *error)
{
    struct path path = waiting_path(spool, entry);
    struct spool_entry expected = *entry;

    /* NFS locks only what is open for writing. */
    *claim = (struct claim){open(path.text, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
    if (claim->fd >= 0 && flock(claim->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return CLAIM_BUSY;
    /* Whoever had the lock before may have finished with it. */
    if (access(path.text, F_OK) != 0 && errno == ENOENT)
        return CLAIM_GONE;
    if (claim->fd >= 0)
        claim->json = (struct buffer){malloc(entry->size + 1), entry->size};
    if (!claim->json.data || read_at(claim->fd, claim->json.data, entry->size, 0) != entry->size) {
        error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", path.text);
        return CLAIM_FAILED;
    }
    /* The change time then says when it was tried, and the modification time still when spooled. */
    futimens(claim->fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    set_name(&expected, &claim->json);
    if (strcmp(expected.name, entry->name) == 0)
        return CLAIMED;
    error_set(error, INQUEST_ERROR_DAMAGED, "its file has changed since it was spooled");
    return CLAIM_DAMAGED;
}

void claim_deinit(struct claim *claim)
{
    cleanup_close(&claim->fd);
    buffer_deinit(&claim->json);
}

bool spool_remove(const struct spool *spool, const struct spool_entry *entry)
{
    spool_remove_core(spool, entry);
    if (unlink(path_in(spool, true, entry->name, "").text) == 0)
        unlink(path_in(spool, true, entry->name, ".reason").text);
    return entry->refused || unlink(waiting_path(spool, entry).text) == 0 || errno == ENOENT;
}

bool spool_move(const struct spool *from, const struct spool *to, const struct spool_entry *entry)
{
    return rename(waiting_path(from, entry).text, waiting_path(to, entry).text) == 0;
}

bool spool_set_aside(const struct spool *spool, const struct spool_entry *entry, const char *reason)
{
    char line[sizeof(struct inquest_error)];
    size_t length = 0;

    /* The reason comes from a server, and the file will be shown in a terminal. */
    for (; reason[length] && length < sizeof line - 1; length++)
        line[length] = isprint((unsigned char)reason[length]) ? reason[length] : '?';
    line[length++] = '\n';
    return make_private_folder(path_in(spool, true, "", "").text) &&
           whole_file_write(path_in(spool, true, entry->name, ".reason").text, FILE_PRIVATE, line,
                            length) &&
           rename(waiting_path(spool, entry).text, path_in(spool, true, entry->name, "").text) == 0;
}

void spool_hold(const struct spool *spool, double seconds)
{
    char text[32];
    int length = snprintf(text, sizeof text, "%.3f\n",
                          seconds_on(CLOCK_REALTIME) + MIN(seconds, MAX_HOLD_SECONDS));

    whole_file_write(path_in(spool, false, ".not-before", "").text, FILE_PRIVATE, text,
                     (size_t)length);
}

double spool_seconds_held(const struct spool *spool)
{
    AUTO_CLOSE int fd = open(path_in(spool, false, ".not-before", "").text, O_RDONLY | O_CLOEXEC);
    char text[32] = "";

    if (fd >= 0)
        read_at(fd, text, sizeof text - 1, 0);
    double left = strtod(text, NULL) - seconds_on(CLOCK_REALTIME);
    /* A longer hold than can be written means that the clock has been set back. */
    return left > 0 && left < MAX_HOLD_SECONDS + 1 ? left : 0;
}
