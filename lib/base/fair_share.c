#include "lib/base/fair_share.h"

#include "lib/base/array.h"

#include <string.h>
#include <sys/param.h>

static size_t length_of_owners(const char *owners, int levels)
{
    const char *end = owners;

    while (levels-- && strchr(end, '.'))
        end = strchr(end, '.') + 1;
    return (size_t)(end - owners);
}

static int compare_groups(const struct share *a, const struct share *b)
{
    return strncmp(a->owners, b->owners, MAX(a->group_length, b->group_length));
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct share *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(b->age, a->age);
}

static int compare_in_groups(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    int order = compare_groups(a, b);

    return order ? order : compare_heaviest_first(b, a);
}

/* The heaviest file of a group goes first. So a file's new weight is the size that its group, of
 * so many levels, still has when the file's turn comes. */
static void weigh(struct share *files, size_t count, int levels)
{
    for (size_t i = 0; i < count; i++) {
        files[i].group_length = length_of_owners(files[i].owners, levels);
        if (files[i].is_coming)
            files[i].weight = 0;
    }
    qsort(files, count, sizeof *files, compare_in_groups);
    for (size_t i = 0; i < count; i++) {
        bool is_first = !i || compare_groups(&files[i - 1], &files[i]) != 0;
        files[i].weight = (is_first ? 0 : files[i - 1].weight) + files[i].size;
    }
}

size_t fair_share_choose(struct share *files, size_t count, int levels, uint64_t room,
                         uint64_t *left)
{
    size_t going = 0;

    *left = 0;
    for (size_t i = 0; i < count; i++) {
        *left += files[i].size;
        files[i].weight = files[i].age = files[i].is_coming ? 0 : count - i;
    }
    if (*left <= room)
        return 0;
    for (; levels; levels--)
        weigh(files, count, levels);
    qsort(files, count, sizeof *files, compare_heaviest_first);
    while (going<count && * left> room && !files[going].is_coming)
        *left -= files[going++].size;
    return going;
}
