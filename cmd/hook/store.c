#include "cmd/hook/store.h"

#include "cmd/hook/state.h"
#include "cmd/hook/system_file.h"
#include "lib/base/error.h"
#include "report/phrases.h"
#include "report/whole_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { USER_PARTS = 1, PROGRAM_PARTS = 2, SIGNATURE_PARTS = 3, ALL_PARTS = 5 };

struct item {
    char name[128];
    char key[128]; /* the name with its user first */
    uint64_t size; /* 0 once it is chosen to go */
    bool goes;
};

typedef ARRAY(struct item) item_list;

struct span {
    struct item *start, *end;
    uint64_t size;
};

bool store_prepare(const char *folder, struct inquest_error *error)
{
    struct state_path path = state_path(folder, "store-version");
    AUTO_FREE char *text = system_file_read(AT_FDCWD, path.text, NULL);
    long version = text ? strtol(text, NULL, 10) : 0;
    char line[16];

    if (!text && errno != ENOENT)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", path.text);
    if (version > STORE_VERSION)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "the store in %s has version %ld, from a newer inquest; this one reads up "
                         "to %d",
                         folder, version, STORE_VERSION);
    if (!make_private_folder(state_path(folder, "reports").text))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot make %s/reports: %m", folder);
    return version == STORE_VERSION ||
           state_write(path.text, line, (size_t)snprintf(line, sizeof line, "%d\n", STORE_VERSION),
                       error);
}

/* Of so many parts, each with its dot; 0 if the name has fewer. */
static size_t prefix_length(const char *name, int parts)
{
    const char *at = name;

    while (parts-- && (at = strchr(at, '.')))
        at++;
    return at ? (size_t)(at - name) : 0;
}

static bool item_init(struct item *item, const char *name, const char *suffix)
{
    size_t program = prefix_length(name, 1), user = prefix_length(name, PROGRAM_PARTS) - program,
           length = prefix_length(name, ALL_PARTS);

    *item = (struct item){0};
    if (!length || strcmp(name + length, suffix) != 0 ||
        !memccpy(item->name, name, '\0', sizeof item->name))
        return false;
    memcpy(item->key, item->name, sizeof item->key);
    memcpy(mempcpy(item->key, name + program, user), name, program);
    return true;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct item *)left)->key, ((const struct item *)right)->key);
}

/* A file that is not named as ours are is left alone. */
static struct span list_items(const char *folder, const char *suffix, item_list *items)
{
    DIR *list = opendir(folder);
    uint64_t total = 0;

    for (const struct dirent *entry; list && (entry = readdir(list));) {
        struct item item;
        struct stat status;
        if (!item_init(&item, entry->d_name, suffix) ||
            fstatat(dirfd(list), item.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        item.size = (uint64_t)status.st_size;
        if (ARRAY_PUSH(items, item))
            total += item.size;
    }
    if (list)
        closedir(list);
    ARRAY_SORT(items, compare_keys);
    return items->count ? (struct span){items->items, items->items + items->count, total}
                        : (struct span){0};
}

/* Of the runs of keys that agree in so many parts. What is `coming` counts toward its own run, and
 * if it has none and is the largest by itself, the result is empty. */
static struct span largest_run(struct span all, int parts, const struct item *coming)
{
    struct span best = {0};
    uint64_t most = coming ? coming->size : 0;

    for (struct span run = {all.start, all.start}; run.start < all.end; run.start = run.end) {
        size_t length = prefix_length(run.start->key, parts);
        for (run.size = 0; run.end < all.end && strncmp(run.start->key, run.end->key, length) == 0;)
            run.size += run.end++->size;
        uint64_t weight =
            run.size +
            (coming && strncmp(run.start->key, coming->key, length) == 0 ? coming->size : 0);
        if (weight > most) {
            most = weight;
            best = run;
        }
    }
    return best;
}

/* Removes nothing unless it can make enough. */
static bool make_room(const char *folder, const struct shelf *shelf, const struct item *coming)
{
    item_list items = {0};
    struct span all = list_items(folder, shelf->suffix, &items), user;
    uint64_t limit = (uint64_t)shelf->limit_mib << 20;

    while (all.size + coming->size > limit && (user = largest_run(all, USER_PARTS, coming)).size) {
        struct item *oldest =
            largest_run(largest_run(user, PROGRAM_PARTS, NULL), SIGNATURE_PARTS, NULL).start;
        while (!oldest->size)
            oldest++;
        all.size -= oldest->size;
        oldest->size = 0;
        oldest->goes = true;
    }
    bool fits = all.size + coming->size <= limit;
    ARRAY_FOR_EACH (item, &items)
        if (fits && item->goes)
            unlink(state_path(folder, "%s", item->name).text);
    free(items.items);
    return fits;
}

static struct state_path path_for(const char *folder, json_object *report, const char *suffix)
{
    time_t time = (time_t)json_get_number(report, "time");
    char program[33], when[24] = "";
    struct tm parts;

    snprintf(program, sizeof program, "%s", phrase_program(report));
    for (char *at = program; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == program))
            *at = '_';
    if (gmtime_r(&time, &parts))
        strftime(when, sizeof when, "%Y%m%dT%H%M%SZ", &parts);
    return state_path(folder, "%s.%" PRId64 ".%s.%s.%s.%s", *program ? program : "_",
                      json_get_number(json_get(report, "process"), "uid"),
                      json_get_text_or(json_get(report, "signature"), "hash", ""), when,
                      json_get_text_or(report, "id", ""), suffix);
}

bool store_add(const char *folder, const struct shelf *shelf, json_object *report, const void *data,
               size_t size, struct inquest_error *error)
{
    struct state_path place = state_path(folder, "%s", shelf->name),
                      path = path_for(place.text, report, shelf->suffix);
    struct item coming;

    item_init(&coming, basename(path.text), shelf->suffix);
    coming.size = size;
    make_private_folder(place.text);
    state_sweep(place.text);
    if (!make_room(place.text, shelf, &coming))
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "%zu bytes were not stored, being more than their user's share of %s_mib",
                         size, shelf->name);
    return state_write(path.text, data, size, error);
}
