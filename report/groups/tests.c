#include "report/groups/tests.h"

#include "lib/base/array.h"
#include "report/clip.h"
#include "report/render/markup.h"

#include <string.h>

enum { MAX_LISTED = 1000, MAX_IN_PHRASE = 3, PHRASE_END_SIZE = 40 };

const char *report_shareable_test(json_object *report)
{
    return json_get_flag(json_get(report, "process"), "privileged") ? NULL
                                                                    : json_get_text(report, "test");
}

void test_set_add(json_object **set, const char *name)
{
    if (name && *name && (*set = *set ?: json_object_new_object()))
        json_object_object_add(*set, name, NULL);
}

void test_set_merge(json_object **set, json_object *other)
{
    if (!other)
        return;
    json_object_object_foreach (other, name, nothing) {
        (void)nothing;
        test_set_add(set, name);
    }
}

/* The names that a summary left out are lost, but not that there were some. */
static const char HAS_MORE[] = "";

void test_set_add_listed(json_object **set, json_object *group)
{
    json_object *names = json_get(group, "tests");

    for (size_t i = 0; i < json_count(names); i++)
        test_set_add(set, json_text_at(names, i));
    if (*set && json_get_flag(group, "more_tests"))
        json_object_object_add(*set, HAS_MORE, NULL);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void test_set_write(json_object *set, json_object *group)
{
    ARRAY(const char *) names = {0};

    if (!set)
        return;
    json_object_object_foreach (set, name, nothing) {
        (void)nothing;
        if (*name)
            ARRAY_PUSH(&names, name);
    }
    ARRAY_SORT(&names, compare_names);
    json_object *list = json_set(group, "tests", json_object_new_array());
    for (size_t i = 0; i < names.count && i < MAX_LISTED; i++)
        json_append(list, json_text(names.items[i]));
    json_set_flag(group, "more_tests",
                  names.count > MAX_LISTED || json_object_object_get_ex(set, HAS_MORE, NULL));
    free(names.items);
}

struct sentence phrase_tests(json_object *group)
{
    json_object *names = json_get(group, "tests");
    struct sentence list = {""};
    size_t count = json_count(names), shown = 0, length = 0,
           room = sizeof list.text - PHRASE_END_SIZE;

    for (; shown < count && shown < MAX_IN_PHRASE; shown++) {
        const char *name = json_text_at(names, shown);
        if (shown && length + strlen(name) + 2 > room)
            break;
        length += (size_t)sprintf(list.text + length, "%s%.*s", shown ? ", " : "",
                                  (int)clipped_length(name, room), name);
    }
    if (shown < count)
        snprintf(list.text + length, PHRASE_END_SIZE, " and %s%zu more",
                 json_get_flag(group, "more_tests") ? "over " : "", count - shown);
    return list;
}

void group_write_tests_html(FILE *out, json_object *group)
{
    json_object *names = json_get(group, "tests");

    if (!json_count(names))
        return;
    markup(out, "<details><summary>Tests (%s%ld)</summary><ul>\n",
           json_get_flag(group, "more_tests") ? "the first " : "", (long)json_count(names));
    for (size_t i = 0; i < json_count(names); i++)
        markup(out, "<li><code>%s</code>\n", json_text_at(names, i));
    markup(out, "</ul></details>\n");
}
