#include "lib/base/folder_quota.h"

#include "lib/base/array.h"
#include "lib/base/clock.h"
#include "lib/base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

/* The heaviest is deleted first. */
struct candidate {
    struct quota_file file;
    uint64_t weight;
    size_t age, group_length; /* its group is named by so much of `file.owners` */
};

typedef ARRAY(struct candidate) candidate_list;

static bool list_files(const struct folder_quota *quota, int folder, candidate_list *list)
{
    AUTO_DIR DIR *listing = folder_open_at(folder, ".");
    struct stat status;

    for (const char *name; (name = folder_next(listing));) {
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct quota_file file = {.size = (uint64_t)status.st_size,
                                  .time = nanoseconds(status.st_mtim)};
        memccpy(file.name, name, '\0', sizeof file.name);
        if (quota->describe(quota->context, &file, &status) &&
            !ARRAY_PUSH(list, (struct candidate){file}))
            return false;
    }
    if (!listing || (quota->unwritten && !ARRAY_PUSH(list, (struct candidate){*quota->unwritten})))
        return false;
    if (quota->unwritten)
        list->items[list->count - 1].file.is_new = true;
    return true;
}

static int compare_oldest_first(const void *left, const void *right)
{
    const struct quota_file *a = left, *b = right;

    return a->time != b->time ? COMPARE(a->time, b->time) : strcmp(a->name, b->name);
}

static int compare_groups(const struct candidate *a, const struct candidate *b)
{
    return strncmp(a->file.owners, b->file.owners, MAX(a->group_length, b->group_length));
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(b->age, a->age);
}

static int compare_in_groups(const void *left, const void *right)
{
    int order = compare_groups(left, right);

    return order ? order : compare_heaviest_first(right, left);
}

/* Drops the narrowest owner from the name of each file's group. False if no owner is left. */
static bool widen_groups(candidate_list *list)
{
    bool has_owners = false;

    ARRAY_FOR_EACH (item, list) {
        const char *owners = item->file.owners;
        const char *dot = memrchr(owners, '.', item->group_length ? item->group_length - 1 : 0);
        item->group_length = dot ? (size_t)(dot + 1 - owners) : 0;
        has_owners |= item->group_length > 0;
    }
    return has_owners;
}

/* The heaviest file of a group goes first. So a file's new weight is the size that its group still
 * has when the file's turn comes. */
static void weigh_by_group(candidate_list *list)
{
    ARRAY_FOR_EACH (item, list)
        if (item->file.is_new)
            item->weight = 0;
    ARRAY_SORT(list, compare_in_groups);
    ARRAY_FOR_EACH (item, list) {
        bool is_first = item == list->items || compare_groups(item - 1, item) != 0;
        item->weight = (is_first ? 0 : item[-1].weight) + item->file.size;
    }
}

static void sort_for_deletion(candidate_list *list)
{
    size_t age = list->count;

    ARRAY_SORT(list, compare_oldest_first);
    ARRAY_FOR_EACH (item, list) {
        item->weight = item->age = item->file.is_new ? 0 : age--;
        item->group_length = strlen(item->file.owners) + 1;
    }
    while (widen_groups(list))
        weigh_by_group(list);
    ARRAY_SORT(list, compare_heaviest_first);
}

bool folder_quota_enforce(struct folder_quota *quota, int folder)
{
    candidate_list list = {0};
    bool is_listed = list_files(quota, folder, &list);
    AUTO_FREE struct candidate *items = list.items;
    size_t count = 0;

    quota->used = 0;
    ARRAY_FOR_EACH (item, &list)
        quota->used += item->file.size;
    if (!is_listed || quota->used <= quota->limit)
        return is_listed;

    uint64_t left = quota->used;
    sort_for_deletion(&list);
    while (count < list.count && left + quota->slack > quota->limit && !items[count].file.is_new)
        left -= items[count++].file.size;
    if (left > quota->limit) {
        errno = EDQUOT;
        return false;
    }
    for (size_t i = 0; i < count; i++)
        if (quota->remove ? quota->remove(quota->context, &items[i].file)
                          : unlinkat(folder, items[i].file.name, 0) == 0)
            quota->used -= items[i].file.size;
    return true;
}
