#include "cmd/analyze/origin/formats.h"
#include "lib/base/io.h"
#include "lib/base/path.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <time.h>
#include <xxhash.h>

enum { MAX_TEXT_LENGTH = 512, SECONDS_DIGITS = 10, MICROSECONDS_DIGITS = 16 };

/* Archives that are made to be reproducible date their members in 1970 or 1980. */
static const int64_t EARLIEST_TIME = 1000000000, LATEST_TIME = 9999999999;

int64_t origin_parse_time(const char *text)
{
    size_t digits = text ? strspn(text, "0123456789") : 0;
    char seconds[SECONDS_DIGITS + 1] = "";

    if ((digits != SECONDS_DIGITS && digits < MICROSECONDS_DIGITS) || text[digits])
        return 0;
    return strtoll(memcpy(seconds, text, SECONDS_DIGITS), NULL, 10);
}

void origin_set_time(json_object *report, int64_t time, const char *source)
{
    if (time < EARLIEST_TIME || time > LATEST_TIME)
        return;
    json_set_number(report, "time", time);
    json_set_text(report, "time_source", source);
}

static bool is_plausible(const char *text)
{
    return text && *text && strlen(text) <= MAX_TEXT_LENGTH && !strchr(text, '\n');
}

static json_object *part_of(json_object *object, const char *part)
{
    return json_get(object, part) ?: json_set(object, part, json_object_new_object());
}

void origin_set(json_object *object, const char *part, const char *key, const char *text)
{
    if (is_plausible(text))
        json_set_text(part_of(object, part), key, text);
}

void origin_set_system(json_object *report, const char *name)
{
    if (is_plausible(name))
        origin_set(part_of(report, "host"), "os", "name", name);
}

void origin_set_package(json_object *report, const char *type, const char *name,
                        const char *version, const char *architecture)
{
    const char *executable = json_get_text(json_get(report, "process"), "executable");
    json_object *modules = json_get(report, "modules");

    if (!executable || !is_plausible(name))
        return;
    JSON_FOR_EACH (module, modules)
        if (strcmp(json_get_text_or(module, "path", ""), executable) == 0 &&
            !json_get(module, "package")) {
            origin_set(module, "package", "type", type);
            origin_set(module, "package", "name", name);
            origin_set(module, "package", "version", version);
            origin_set(module, "package", "architecture", architecture);
        }
}

void origin_add_from_file(json_object *report, struct inquest_process *process,
                          const struct core_file *file)
{
    origin_set_time(report, file->modified, "file");
    apport_origin_add(report, process);
    systemd_origin_add(report, file);
    if (file->path)
        core_dump_handler_name_add(report, basename(file->path));
}

static void add_from_folder(json_object *report, const char *name, const struct core_folder *folder)
{
    abrt_origin_add(report, name, folder);
    core_dump_handler_origin_add(report, name, folder);
}

struct held_folder {
    json_object *records;
    const char *path;
    int length;
};

static char *read_held(const void *context, const char *name)
{
    const struct held_folder *folder = context;
    char *path;

    if (asprintf(&path, "%.*s%s", folder->length, folder->path, name) < 0)
        return NULL;
    const char *text = json_get_text(folder->records, path);
    free(path);
    return text ? strdup(text) : NULL;
}

void origin_add_from_records(json_object *report, const char *path, size_t name_offset,
                             json_object *records)
{
    struct held_folder folder = {records, path, (int)name_offset};

    add_from_folder(report, path + name_offset, &(struct core_folder){read_held, &folder});
}

bool origin_is_record_name(const char *name)
{
    return abrt_is_record_name(name) || core_dump_handler_is_record_name(name);
}

static ssize_t read_attribute(const void *fd, const char *name, char *value, size_t size)
{
    return fgetxattr(*(const int *)fd, name, value, size);
}

/* A link is not followed: it could put any file of this host into a report that is uploaded. */
static char *read_beside(const void *core_path, const char *name)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%.*s%s", folder_length(core_path), (const char *)core_path, name);
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size >= MAX_RECORD_SIZE)
        return NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    char *text = fd < 0 ? NULL : malloc((size_t)status.st_size + 1);
    if (text)
        text[read_at(fd, text, (size_t)status.st_size, 0)] = '\0';
    return text;
}

void origin_add_from_disk(json_object *report, struct inquest_process *process, const char *path,
                          int fd)
{
    struct stat status;
    /* A file with no name is a copy of a pipe, as a shell makes too. */
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink;

    origin_add_from_file(
        report, process,
        &(struct core_file){path, is_file ? status.st_mtime : 0, read_attribute, &fd});
    if (path)
        add_from_folder(report, basename(path), &(struct core_folder){read_beside, path});
}

struct digested_folder {
    const char *core_path;
    uint64_t *digest;
};

static char *read_and_digest(const void *context, const char *name)
{
    const struct digested_folder *folder = context;
    char *text = read_beside(folder->core_path, name);

    *folder->digest = XXH3_64bits_withSeed(text, text ? strlen(text) : 0, *folder->digest);
    return text;
}

uint64_t origin_records_digest(const char *path)
{
    AUTO_JSON json_object *scratch = json_object_new_object();
    uint64_t digest = 0;

    add_from_folder(
        scratch, basename(path),
        &(struct core_folder){read_and_digest, &(struct digested_folder){path, &digest}});
    return digest;
}

void origin_add_this_host(json_object *report)
{
    struct utsname system;

    json_set_number(report, "time", time(NULL));
    if (uname(&system) == 0)
        origin_set(report, "host", "name", system.nodename);
}
