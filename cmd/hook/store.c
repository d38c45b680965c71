#include "cmd/hook/store.h"

#include "cmd/hook/state.h"
#include "cmd/hook/system_file.h"
#include "lib/base/error.h"
#include "report/phrases.h"
#include "report/whole_file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { PROGRAM_PARTS = 2, SIGNATURE_PARTS = 3, ALL_PARTS = 5 };

struct item {
    char name[128];
    uint64_t size; /* 0 once it is removed */
};

typedef ARRAY(struct item) item_list;

struct span {
    struct item *start, *end;
};

bool store_prepare(const char *folder, struct inquest_error *error)
{
    struct state_path path = state_path(folder, "store-version");
    AUTO_FREE char *text = system_file_read(AT_FDCWD, path.text, NULL);
    long version = text ? strtol(text, NULL, 10) : 0;
    char line[16];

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

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct item *)left)->name, ((const struct item *)right)->name);
}

/* Returns their total size. A file that is not named as ours are is left alone. */
static uint64_t list_items(const char *folder, const char *suffix, item_list *items)
{
    DIR *list = opendir(folder);
    uint64_t total = 0;

    for (const struct dirent *entry; list && (entry = readdir(list));) {
        size_t length = prefix_length(entry->d_name, ALL_PARTS);
        struct item item;
        struct stat status;
        if (!length || strcmp(entry->d_name + length, suffix) != 0 ||
            !memccpy(item.name, entry->d_name, '\0', sizeof item.name) ||
            fstatat(dirfd(list), item.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        item.size = (uint64_t)status.st_size;
        if (ARRAY_PUSH(items, item))
            total += item.size;
    }
    if (list)
        closedir(list);
    ARRAY_SORT(items, compare_names);
    return total;
}

/* Of the runs of names that agree in so many parts. */
static struct span largest_run(struct span all, int parts)
{
    struct span best = all;
    uint64_t most = 0;

    for (struct span run = {all.start, all.start}; run.start < all.end; run.start = run.end) {
        size_t length = prefix_length(run.start->name, parts);
        uint64_t size = 0;
        while (run.end < all.end && strncmp(run.start->name, run.end->name, length) == 0)
            size += run.end++->size;
        if (size > most) {
            most = size;
            best = run;
        }
    }
    return best;
}

static void shrink(const char *folder, const char *suffix, uint64_t limit)
{
    item_list items = {0};
    uint64_t total = list_items(folder, suffix, &items);

    while (items.count && total > limit) {
        struct span all = {items.items, items.items + items.count};
        struct item *oldest = largest_run(largest_run(all, PROGRAM_PARTS), SIGNATURE_PARTS).start;
        while (!oldest->size)
            oldest++;
        unlink(state_path(folder, "%s", oldest->name).text);
        total -= oldest->size;
        oldest->size = 0;
    }
    free(items.items);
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
    struct state_path place = state_path(folder, "%s", shelf->name);
    uint64_t limit = (uint64_t)shelf->limit_mib << 20;

    if (size > limit)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "%zu bytes were not stored, being more than all of %s_mib", size,
                         shelf->name);
    make_private_folder(place.text);
    state_sweep(place.text);
    shrink(place.text, shelf->suffix, limit - size);
    return state_write(path_for(place.text, report, shelf->suffix).text, data, size, error);
}
