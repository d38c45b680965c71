#include "report/groups/copies.h"

#include "report/richness.h"
#include "report/shareable.h"

#include <string.h>
#include <sys/param.h>

struct instance {
    struct tally_crash crash;
    struct tally_group *group;
};

static int64_t richness_of(struct tally_group *group)
{
    if (group->richness)
        return group->richness;
    AUTO_JSON json_object *example = json_expanded(group->example);
    AUTO_JSON json_object *shared =
        example ? report_shareable(example, (struct share_options){0}) : NULL;

    return group->richness = 1 + (shared ? report_richness(shared) : 0);
}

/* Copies are in different groups if only some had their binaries at hand. */
static int compare_instances(const void *left, const void *right)
{
    const struct instance *a = left, *b = right;
    int order = strcmp(a->crash.id, b->crash.id) ?: COMPARE(a->crash.is_copy, b->crash.is_copy);

    if (order || a->group == b->group)
        return order ?: compare_tally_examples(&a->crash, &b->crash);
    return COMPARE(richness_of(b->group), richness_of(a->group))
               ?: strcmp(a->group->key, b->group->key);
}

/* Crashes with one id in two groups both count, unless one group's example has more names. */
static bool is_copy_of(const struct instance *copy, const struct instance *best)
{
    return *best->crash.id && strcmp(copy->crash.id, best->crash.id) == 0 &&
           (copy->group == best->group || copy->crash.is_copy ||
            richness_of(copy->group) < richness_of(best->group));
}

/* Takes over the texts of the `count` instances of one crash, of which the first is the best. */
static bool count_once(struct instance *instances, size_t count)
{
    struct tally_group *group = instances->group;
    struct tally_crash *counted = &group->crashes.items[group->crashes.count++];
    bool ok = true;

    *counted = instances->crash;
    for (size_t i = 1; i < count; i++) {
        struct tally_crash *copy = &instances[i].crash;
        bool is_listed = false;
        counted->repeats = MAX(counted->repeats, copy->repeats);
        if (crash_time_compare(&copy->time, &counted->time) < 0)
            counted->time = copy->time;
        if (strcmp(copy->source, counted->source) != 0)
            ok &= is_listed = ARRAY_PUSH(&group->copies, *copy);
        if (!is_listed)
            tally_crash_deinit(copy);
    }
    return ok;
}

bool copies_set_aside(struct tally *tally)
{
    size_t count = 0;
    bool ok = true;

    FOR_EACH_TALLY_GROUP (group, tally)
        count += group->crashes.count;
    AUTO_FREE struct instance *instances = calloc(count + 1, sizeof *instances);
    if (!instances)
        return false;
    count = 0;
    FOR_EACH_TALLY_GROUP (group, tally) {
        ARRAY_FOR_EACH (crash, &group->crashes)
            instances[count++] = (struct instance){*crash, group};
        group->crashes.count = 0;
    }
    qsort(instances, count, sizeof *instances, compare_instances);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && is_copy_of(instances + end, instances + first);)
            end++;
        ok &= count_once(instances + first, end - first);
    }
    return ok;
}
