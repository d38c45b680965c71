/* A case for each test that crashed, or for the group if no test is known. A known bug's are
 * skipped, and a gone one's passes, as does one for all expected crashes. What was not looked at is
 * an error if it fails the gate, and else is skipped. */
#include "report/groups/expected.h"
#include "report/groups/render.h"
#include "report/groups/summary.h"
#include "report/render/markup.h"
#include "report/render/phrases.h"

#include <string.h>

enum { MAX_LISTED_CORES = 20, MAX_CASES_WITH_STACKS = 50, MAX_LISTED_EXPECTED = 5000 };

static size_t case_count(json_object *group)
{
    return json_count(json_get(group, "tests")) ?: 1;
}

/* `text` is the example's, and NULL to leave that out. */
static void write_outcome(FILE *out, json_object *group, json_object *example, const char *test,
                          const char *text)
{
    const char *element = group_has_status(group, "known") ? "skipped" : "failure";
    json_object *cores = json_get(group, "cores");

    markup(out, "      <%s message=\"%s%s%s\">", element,
           json_get_text_or(json_get(example, "crash"), "summary", ""),
           json_get(group, "doubt") ? " " : "", json_get_text_or(group, "doubt", ""));
    if (!text)
        markup(out, "%s. The first cases of this class show its stack.\n", group_title(group));
    else if (test && strcmp(test, json_get_text_or(example, "test", "")) != 0)
        markup(out, "This is another crash of the same bug:\n\n");
    markup(out, "%s\nCrashes: %ld\n", text ?: "", (long)json_get_number(group, "count"));
    for (size_t i = 0; text && i < json_count(cores) && i < MAX_LISTED_CORES; i++)
        markup(out, "  %s\n", json_text_at(cores, i));
    markup(out, "</%s>\n", element);
}

/* The bug is the class of a test's case, since one test can meet several. */
static void write_group(FILE *out, json_object *group)
{
    json_object *tests = json_get(group, "tests");
    AUTO_JSON json_object *example = group_example(group);
    bool is_absent = group_has_status(group, "unchecked") || group_has_status(group, "gone");
    AUTO_FREE char *text = is_absent ? NULL : group_example_text(group);

    for (size_t i = 0; i < case_count(group); i++) {
        const char *test = json_count(tests) ? json_text_at(tests, i) : NULL;
        if (test)
            markup(out, "    <testcase classname=\"%s [%s]\" name=\"%s\">\n", group_title(group),
                   group_hash(group), test);
        else
            markup(out, "    <testcase classname=\"%s\" name=\"%s [%s]\">\n",
                   phrase_program(example), group_title(group), group_hash(group));
        if (group_has_status(group, "unchecked"))
            markup(out, "      <skipped message=\"It is known and was not seen, but not everything "
                        "was looked at.\"/>\n");
        else if (!is_absent)
            write_outcome(out, group, example, test, i < MAX_CASES_WITH_STACKS ? text : NULL);
        markup(out, "    </testcase>\n");
    }
}

static void write_expected(FILE *out, json_object *entries)
{
    markup(out, "    <testcase classname=\"inquest\" name=\"expected crashes\"><system-out>");
    JSON_FOR_EACH (entry, entries) {
        struct expected_crash crash = expected_crash_read(entry);
        if (entry_index < MAX_LISTED_EXPECTED)
            markup(out, "%ld  %s (%s)\n", (long)crash.count, phrase_expected(&crash).text,
                   crash.reason);
    }
    if (json_count(entries) > MAX_LISTED_EXPECTED)
        markup(out, "and %ld more\n", (long)(json_count(entries) - MAX_LISTED_EXPECTED));
    markup(out, "</system-out></testcase>\n");
}

static void write_gap(FILE *out, const struct gap *gap)
{
    markup(out, "    <testcase classname=\"%s\" name=\"%s\"><%s message=\"%s\"/></testcase>\n",
           strcmp(gap->label, "failed") == 0 ? "unreadable" : gap->label, gap->subject,
           gap->is_error ? "error" : "skipped", gap->reason);
}

void summary_write_junit(FILE *out, json_object *summary)
{
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);
    json_object *groups = json_get(summary, "groups");

    if (summary_found_no_cores(summary))
        ARRAY_PUSH(&gaps, (struct gap){"inquest", "no cores", "No cores were found."});
    json_object *expected = json_get(summary, "expected");
    long cases = (long)gaps.count + (json_count(expected) > 0), failures = 0, known = 0, errors = 0;
    JSON_FOR_EACH (group, groups) {
        long count = (long)case_count(group);
        cases += count;
        failures += group_is_new(group) ? count : 0;
        known +=
            group_has_status(group, "known") || group_has_status(group, "unchecked") ? count : 0;
    }
    ARRAY_FOR_EACH (gap, &gaps)
        errors += gap->is_error;

    markup(out,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
           "  <testsuite name=\"inquest\" tests=\"%ld\" failures=\"%ld\" errors=\"%ld\" "
           "skipped=\"%ld\">\n",
           cases ? cases : 1, failures, errors, known + (long)gaps.count - errors);
    /* Some CI systems take a file with no test for a broken one. */
    if (!cases)
        markup(out, "    <testcase classname=\"inquest\" name=\"no crashes\"/>\n");
    JSON_FOR_EACH (group, groups)
        write_group(out, group);
    ARRAY_FOR_EACH (gap, &gaps)
        write_gap(out, gap);
    if (json_count(expected))
        write_expected(out, expected);
    if (json_get_number(summary, "passed_over"))
        markup(out, "    <system-out>%s</system-out>\n", summary_headline(summary).text);
    markup(out, "  </testsuite>\n</testsuites>\n");
}
