/* The short baseline is laid out for review: bugs sorted by title, and a line for each frame. */
#include "report/groups/baseline_entry.h"
#include "report/groups/baseline_file.h"
#include "report/groups/group.h"
#include "report/groups/old_reports.h"
#include "report/report.h"

#include <string.h>

struct bug {
    char *title, *text;
};

typedef ARRAY(struct bug) bug_list;

static void bug_list_deinit(bug_list *bugs)
{
    ARRAY_FOR_EACH (bug, bugs) {
        free(bug->title);
        free(bug->text);
    }
    free(bugs->items);
}

static void write_value(FILE *out, json_object *value, int depth);

static void write_members(FILE *out, json_object *object, int depth)
{
    const char *separator = "";

    fputc('{', out);
    json_object_object_foreach (object, key, value) {
        AUTO_JSON json_object *name = json_text(key);
        bool starts_line = depth == 1 && (strcmp(key, "program") == 0 || strcmp(key, "note") == 0);
        fputs(*separator && starts_line ? ",\n   " : separator, out);
        write_value(out, name, depth);
        fputs(": ", out);
        write_value(out, value, depth);
        separator = ", ";
    }
    fputc('}', out);
}

static void write_value(FILE *out, json_object *value, int depth)
{
    size_t length;

    if (json_object_is_type(value, json_type_object))
        return write_members(out, value, depth);
    for (size_t i = 0; i < json_count(value); i++) {
        fprintf(out, "%c\n%*s", i ? ',' : '[', 2 * (depth + 1), "");
        write_value(out, json_object_array_get_idx(value, i), depth + 1);
    }
    fputs(json_count(value) ? "]" : json_serialize(value, &length), out);
}

static bool add_bug(bug_list *bugs, json_object *entry)
{
    struct bug bug = {strdup(json_get_text_or(entry, "title", ""))};
    size_t size;
    FILE *out = entry ? open_memstream(&bug.text, &size) : NULL;

    if (out)
        write_value(out, entry, 1);
    if (out && fclose(out) == 0 && bug.title && ARRAY_PUSH(bugs, bug))
        return true;
    free(bug.title);
    free(bug.text);
    return false;
}

/* The entry that a baseline's group was read from, unless rules have changed its signature. */
static json_object *entry_as_read(json_object *group)
{
    json_object *entry = json_get(group, "baseline_entry");
    return strcmp(json_get_text_or(entry, "hash", ""), group_hash(group)) == 0 ? entry : NULL;
}

static bool add_found_bug(bug_list *bugs, const struct baseline_update *update, const char *hash)
{
    const struct tally_group *found = tally_find(update->tally, hash);
    AUTO_JSON json_object *known =
        json_expanded(json_object_object_get(update->earlier->groups, hash));
    AUTO_JSON json_object *fresh = found ? json_expanded(found->baseline_entry) : NULL;
    json_object *kept = entry_as_read(known);

    if (kept && !(signature_is_old(kept) && fresh && !signature_is_old(fresh)))
        return add_bug(bugs, kept);
    json_set_text(fresh, "note", json_get_text(json_get(known, "baseline_entry"), "note"));
    return add_bug(bugs, fresh);
}

static bool add_unseen_bug(bug_list *bugs, json_object *stored)
{
    AUTO_JSON json_object *group = json_expanded(stored);
    AUTO_JSON json_object *example = group_example(group) ?: json_object_new_object();

    if (entry_as_read(group))
        return add_bug(bugs, entry_as_read(group));
    json_set(example, "signature", json_object_get(json_get(group, "signature")));
    AUTO_JSON json_object *entry = baseline_entry_of(example);
    json_set_text(entry, "note", json_get_text(json_get(group, "baseline_entry"), "note"));
    return add_bug(bugs, entry);
}

/* baseline_compare() sets each group's status, so it is given copies of the groups. */
static json_object *find_unseen(const struct baseline_update *update)
{
    static const char *const keys[] = {"signature", "ids", "example"};
    json_object *groups = json_get(update->summary, "groups");
    AUTO_JSON json_object *found = json_object_new_array();

    JSON_FOR_EACH (group, groups) {
        json_object *copy =
            json_get_number(group, "count") ? json_append(found, json_object_new_object()) : NULL;
        for (size_t i = 0; copy && i < LENGTH(keys); i++)
            json_set(copy, keys[i], json_object_get(json_object_object_get(group, keys[i])));
    }
    return update->earlier->groups && !summary_is_complete(update->summary)
               ? baseline_compare(update->earlier, found)
               : json_object_new_object();
}

static int compare_bugs(const void *left, const void *right)
{
    const struct bug *a = left, *b = right;
    return strcmp(a->title, b->title) ?: strcmp(a->text, b->text);
}

bool baseline_write(FILE *out, struct baseline_update *update)
{
    CLEANUP(bug_list_deinit) bug_list bugs = {0};
    AUTO_JSON json_object *unseen = find_unseen(update);
    json_object *groups = json_get(update->summary, "groups");
    bool ok = unseen;

    JSON_FOR_EACH (group, groups) {
        if (ok && group_has_status(group, "unchecked") &&
            !json_object_object_get(unseen, group_hash(group)))
            json_object_object_add(unseen, group_hash(group), json_object_get(group));
        else if (ok && json_get_number(group, "count"))
            ok = add_found_bug(&bugs, update, group_hash(group));
    }
    if (!ok)
        return false;
    json_object_object_foreach (unseen, hash, group) {
        (void)hash;
        if (!add_unseen_bug(&bugs, group))
            return false;
        update->unseen++;
    }
    ARRAY_SORT(&bugs, compare_bugs);
    fprintf(out, "{\"schema\": %d, \"baseline\": %d, \"bugs\": [", REPORT_SCHEMA, BASELINE_VERSION);
    for (size_t i = 0; i < bugs.count; i++)
        fprintf(out, "%s\n  %s", i ? "," : "", bugs.items[i].text);
    fputs("\n]}\n", out);
    return true;
}
