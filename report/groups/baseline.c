#include "report/groups/baseline.h"

#include "lib/base/array.h"
#include "report/groups/group.h"
#include "report/groups/likeness.h"
#include "report/groups/old_reports.h"

#include <string.h>
#include <sys/param.h>

static const char same_functions[] =
    "An older inquest made the baseline. It has a crash in these functions, at other lines, but "
    "not enough of it to be sure that it is this bug.";
static const char several_bugs[] =
    "An older inquest made the baseline. It would have put this crash in a group that it has, but "
    "that group may hold several bugs, and its example does not show this one.";

/* A group of either side, where one of the sides has old reports. */
struct entry {
    json_object *group; /* the baseline's may be compressed */
    const char *hash;
    struct outline outline;
    bool is_old;
    /* The rest is for the baseline's. */
    bool is_accounted_for;   /* today's group for its example has been found */
    bool has_unseen_crashes; /* besides its example, and not among today's cores */
};

struct matching {
    json_object *absent; /* by hash */
    ARRAY(struct entry) known, found;
};

static void matching_deinit(struct matching *matching)
{
    json_object_put(matching->absent);
    free(matching->known.items);
    free(matching->found.items);
}

static struct entry entry_of(json_object *stored, const char *hash)
{
    AUTO_JSON json_object *group = json_expanded(stored);
    AUTO_JSON json_object *example = group_example(group);

    return (struct entry){stored, hash, outline_read(example, json_get(group, "signature")),
                          report_is_old(example)};
}

static void set_status(struct matching *matching, struct entry *found, const struct entry *known,
                       const char *status, const char *doubt)
{
    json_object_object_del(matching->absent, known->hash);
    if (group_has_status(found->group, "known"))
        return;
    json_set_text(found->group, "status", status);
    json_set_text(found->group, "doubt", doubt);
}

static enum likeness compare(const struct entry *a, const struct entry *b)
{
    return a->is_old == b->is_old ? UNLIKE
           : a->is_old            ? outline_compare(&a->outline, &b->outline)
                                  : outline_compare(&b->outline, &a->outline);
}

static void mark_known_at(struct matching *matching, int64_t place, const struct entry *known)
{
    if (place)
        set_status(matching, &matching->found.items[place - 1], known, "known", NULL);
}

/* A crash with the same id is known, whatever its signature is today. */
static void match_by_id_and_hash(struct matching *matching)
{
    AUTO_JSON json_object *places = json_object_new_object(); /* in `found`, from 1 */

    for (size_t i = 0; places && i < matching->found.count; i++) {
        json_object *group = matching->found.items[i].group, *ids = json_get(group, "ids");
        json_object_object_add(places, group_hash(group), json_object_new_int64((int64_t)i + 1));
        for (size_t j = 0; j < json_count(ids); j++)
            json_object_object_add(places, json_text_at(ids, j),
                                   json_object_new_int64((int64_t)i + 1));
    }
    ARRAY_FOR_EACH (known, &matching->known) {
        AUTO_JSON json_object *group = known->is_old ? json_expanded(known->group) : NULL;
        AUTO_JSON json_object *stored = group_example(group);
        AUTO_JSON json_object *example = NULL;
        json_object *ids = json_get(group, "ids");
        if (!stored || json_object_deep_copy(stored, &example, NULL) != 0)
            continue;
        report_update_signature(example);
        known->is_accounted_for = json_get(places, json_get_text_or(example, "id", "none"));
        if (!outline_lacks_abort_kind(&known->outline))
            mark_known_at(matching, json_get_number(places, group_hash(example)), known);
        /* An unchecked group has lost its ids. */
        known->has_unseen_crashes = !json_count(ids);
        for (size_t i = 0; i < json_count(ids); i++) {
            const char *id = json_text_at(ids, i);
            mark_known_at(matching, *id ? json_get_number(places, id) : 0, known);
            known->has_unseen_crashes |=
                !json_get(places, id) && strcmp(id, json_get_text_or(example, "id", "")) != 0;
        }
    }
}

static void match_by_outline(struct matching *matching, struct entry *known)
{
    enum likeness best = LIKE_IN_FUNCTIONS;
    size_t count = 0;

    ARRAY_FOR_EACH (found, &matching->found) {
        enum likeness likeness = compare(known, found);
        count = likeness > best ? 1 : count + (likeness == best);
        best = MAX(best, likeness);
    }
    if (!count || (best != LIKE_IN_ALL && (count > 1 || known->is_accounted_for)))
        return;
    ARRAY_FOR_EACH (found, &matching->found)
        if (compare(known, found) == best)
            set_status(matching, found, known, "known",
                       best == LIKE_IN_FUNCTIONS ? same_functions : NULL);
    known->is_accounted_for = true;
}

/* A baseline keeps one example of a group. Of the other crashes it has only the ids. */
static bool may_be_in(const struct entry *known, const struct entry *found)
{
    enum likeness likeness = compare(known, found);

    /* A function can be called from two places, so another place need not mean other tail calls. */
    if (!known->is_accounted_for &&
        (likeness >= LIKE_IN_FUNCTIONS || (likeness != UNLIKE && found->outline.has_tail_calls)))
        return true;
    return known->has_unseen_crashes && outline_may_cover(&known->outline, &found->outline);
}

static bool has_old_signature(json_object *groups)
{
    JSON_FOR_EACH (group, groups)
        if (signature_is_old(json_get(group, "signature")))
            return true;
    return false;
}

static bool match_old_groups(struct matching *matching, json_object *known_groups,
                             json_object *found)
{
    json_object_object_foreach (known_groups, hash, stored)
        if (!ARRAY_PUSH(&matching->known, entry_of(stored, hash)))
            return false;
    JSON_FOR_EACH (group, found)
        if (!ARRAY_PUSH(&matching->found, entry_of(group, group_hash(group))))
            return false;
    match_by_id_and_hash(matching);
    ARRAY_FOR_EACH (known, &matching->known)
        match_by_outline(matching, known);
    ARRAY_FOR_EACH (each, &matching->found)
        if (group_has_status(each->group, "new"))
            ARRAY_FOR_EACH (known, &matching->known)
                if (may_be_in(known, each))
                    set_status(matching, each, known, "unsure", several_bugs);
    return true;
}

json_object *baseline_compare(const struct baseline *baseline, json_object *found)
{
    CLEANUP(matching_deinit) struct matching matching = {json_object_new_object()};

    if (!matching.absent)
        return NULL;
    json_object_object_foreach (baseline->groups, hash, known)
        json_object_object_add(matching.absent, hash, json_object_get(known));
    JSON_FOR_EACH (group, found) {
        bool is_known = json_object_object_get(matching.absent, group_hash(group));
        json_set_text(group, "status", is_known ? "known" : "new");
        json_object_object_del(matching.absent, group_hash(group));
    }
    if ((baseline->has_old_examples || has_old_signature(found)) &&
        !match_old_groups(&matching, baseline->groups, found))
        return NULL;
    return json_object_get(matching.absent);
}
