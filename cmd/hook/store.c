#include "cmd/hook/store.h"

#include "cmd/hook/state.h"
#include "cmd/hook/system_file.h"
#include "lib/base/error.h"
#include "lib/base/fair_share.h"
#include "lib/base/whole_file.h"
#include "report/render/phrases.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { PROGRAM_PARTS = 1, USER_PARTS = 2, OWNER_PARTS = 3, ALL_PARTS = 5 };

struct item {
    char name[128];
    uint64_t size;
};

typedef ARRAY(struct item) item_list;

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
    size_t length = prefix_length(name, ALL_PARTS);

    return length && strcmp(name + length, suffix) == 0 &&
           memccpy(item->name, name, '\0', sizeof item->name);
}

static int compare_times(const void *left, const void *right)
{
    const char *a = ((const struct item *)left)->name, *b = ((const struct item *)right)->name;
    int order = strcmp(a + prefix_length(a, OWNER_PARTS), b + prefix_length(b, OWNER_PARTS));

    return order ? order : strcmp(a, b);
}

/* Oldest first. A file that is not named as ours are is left alone. */
static void list_items(const char *folder, const char *suffix, item_list *items)
{
    DIR *list = opendir(folder);

    for (const struct dirent *entry; list && (entry = readdir(list));) {
        struct item item;
        struct stat status;
        if (!item_init(&item, entry->d_name, suffix) ||
            fstatat(dirfd(list), item.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        item.size = (uint64_t)status.st_size;
        ARRAY_PUSH(items, item);
    }
    if (list)
        closedir(list);
    ARRAY_SORT(items, compare_times);
}

/* Its owners are the user, the program and the signature. */
static struct share share_of(const struct item *item, bool is_coming)
{
    struct share share = {.size = item->size, .file = item, .is_coming = is_coming};
    const char *name = item->name;
    int program = (int)prefix_length(name, PROGRAM_PARTS),
        user = (int)prefix_length(name, USER_PARTS),
        signature = (int)prefix_length(name, OWNER_PARTS);

    snprintf(share.owners, sizeof share.owners, "%.*s%.*s%.*s", user - program, name + program,
             program, name, signature - user, name + user);
    return share;
}

/* Removes nothing unless it can make enough. */
static bool make_room(const char *folder, const struct shelf *shelf, const struct item *coming)
{
    item_list items = {0};
    uint64_t limit = (uint64_t)shelf->limit_mib << 20, left;

    list_items(folder, shelf->suffix, &items);
    AUTO_FREE struct item *listed = items.items;
    AUTO_FREE struct share *shares = calloc(items.count + 1, sizeof *shares);
    if (!shares)
        return false;
    for (size_t i = 0; i < items.count; i++)
        shares[i] = share_of(&listed[i], false);
    shares[items.count] = share_of(coming, true);

    size_t going = fair_share_choose(shares, items.count + 1, OWNER_PARTS, limit, &left);
    for (size_t i = 0; left <= limit && i < going; i++)
        unlink(state_path(folder, "%s", ((const struct item *)shares[i].file)->name).text);
    return left <= limit;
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
    struct item coming = {.size = size};

    item_init(&coming, basename(path.text), shelf->suffix);
    make_private_folder(place.text);
    state_sweep(place.text);
    if (!make_room(place.text, shelf, &coming))
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "%zu bytes were not stored, being more than their user's share of %s_mib",
                         size, shelf->name);
    return state_write(path.text, data, size, error);
}
