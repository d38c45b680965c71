#include "report/groups/expected.h"

#include "report/groups/tests.h"
#include "report/render/markup.h"

#include <string.h>

enum { MAX_COUNT = 1000 * 1000 * 1000, MAX_HTML_ROWS = 5000 };

struct expected_crash expected_crash_of_report(json_object *report)
{
    int64_t repeats = json_get_number(report, "repeats");

    return (struct expected_crash){json_get_text_or(report, "expected", ""), phrase_program(report),
                                   report_shareable_test(report),
                                   json_get_text(json_get(report, "signature"), "title"),
                                   repeats > 0 && repeats < MAX_COUNT ? 1 + repeats : 1};
}

struct expected_crash expected_crash_read(json_object *entry)
{
    int64_t count = json_get_number(entry, "count");

    return (struct expected_crash){json_get_text_or(entry, "reason", ""),
                                   json_get_text(entry, "program"), json_get_text(entry, "test"),
                                   json_get_text(entry, "title"),
                                   count > 0 && count <= MAX_COUNT ? count : 1};
}

void expected_set_add(json_object **set, struct expected_crash crash)
{
    AUTO_JSON json_object *entry = json_object_new_object();

    if (!entry || !(*set = *set ?: json_object_new_object()))
        return;
    json_set_text(entry, "reason", crash.reason);
    json_set_text(entry, "program", crash.program);
    json_set_text(entry, "test", crash.test);
    json_set_text(entry, "title", crash.title);
    AUTO_FREE char *key = strdup(json_serialize(entry, &(size_t){0}) ?: "");
    if (!key)
        return;
    json_set_number(entry, "count", crash.count + json_get_number(json_get(*set, key), "count"));
    json_object_object_add(*set, key, json_object_get(entry));
}

static int compare_entries(const void *left, const void *right)
{
    static const char *const keys[] = {"reason", "program", "test", "title"};
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = 0;

    for (size_t i = 0; i < sizeof keys / sizeof *keys && !order; i++)
        order = strcmp(json_get_text_or(a, keys[i], ""), json_get_text_or(b, keys[i], ""));
    return order;
}

json_object *expected_set_list(json_object *set)
{
    json_object *list = set ? json_object_new_array() : NULL;

    if (!list)
        return NULL;
    json_object_object_foreach (set, key, entry) {
        (void)key;
        json_append(list, json_object_get(entry));
    }
    json_object_array_sort(list, compare_entries);
    return list;
}

int64_t summary_count_expected(json_object *summary)
{
    json_object *entries = json_get(summary, "expected");
    int64_t count = 0;

    JSON_FOR_EACH (entry, entries)
        count += expected_crash_read(entry).count;
    return count;
}

struct sentence phrase_expected(const struct expected_crash *crash)
{
    struct sentence sentence;

    snprintf(sentence.text, sizeof sentence.text, "%s%s%s%s%s", crash->test ?: "",
             crash->test && crash->program ? " in " : "", crash->program ?: "",
             crash->title ? ": " : "", crash->title ?: "");
    return sentence;
}

void summary_write_expected_html(FILE *out, json_object *summary)
{
    json_object *entries = json_get(summary, "expected");
    size_t count = json_count(entries);

    if (!count)
        return;
    markup(out, "<details><summary>Expected crashes (%ld)</summary><table class=\"list\">\n",
           (long)summary_count_expected(summary));
    for (size_t i = 0; i < count && i < MAX_HTML_ROWS; i++) {
        struct expected_crash crash = expected_crash_read(json_object_array_get_idx(entries, i));
        markup(out,
               "<tr><td class=\"number\">%ld<td><code>%s</code><div class=\"faint\">%s</div>\n",
               (long)crash.count, phrase_expected(&crash).text, crash.reason);
    }
    if (count > MAX_HTML_ROWS)
        markup(out, "<tr><td><td>and %ld more\n", (long)(count - MAX_HTML_ROWS));
    markup(out, "</table></details>\n");
}
