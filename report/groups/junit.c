/* A test case for each group. A known one is skipped, and a gone one passes. What was not looked
 * at is an error if it fails the gate, and else is skipped. */
#include "report/groups/render.h"
#include "report/groups/summary.h"
#include "report/render/markup.h"
#include "report/render/phrases.h"

#include <string.h>

enum { MAX_LISTED_CORES = 20 };

static void write_group(FILE *out, json_object *group)
{
    const char *status = json_get_text_or(group, "status", "new");
    const char *element = strcmp(status, "known") == 0 ? "skipped" : "failure";
    json_object *example = json_get(group, "example"), *crash = json_get(example, "crash"),
                *cores = json_get(group, "cores");

    markup(out, "    <testcase classname=\"%s\" name=\"%s [%s]\">\n", phrase_program(example),
           group_title(group), group_hash(group));
    if (strcmp(status, "unchecked") == 0) {
        markup(out, "      <skipped message=\"It is known and was not seen, but not everything was "
                    "looked at.\"/>\n");
    } else if (strcmp(status, "gone") != 0) {
        AUTO_FREE char *text = group_example_text(group);
        markup(out, "      <%s message=\"%s%s%s\">%s\nCrashes: %ld\n", element,
               json_get_text_or(crash, "summary", ""), json_get(group, "doubt") ? " " : "",
               json_get_text_or(group, "doubt", ""), text, (long)json_get_number(group, "count"));
        for (size_t i = 0; i < json_count(cores) && i < MAX_LISTED_CORES; i++)
            markup(out, "  %s\n", json_object_get_string(json_object_array_get_idx(cores, i)));
        markup(out, "</%s>\n", element);
    }
    markup(out, "    </testcase>\n");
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
    long listed = (long)json_count(groups), cases = listed + (long)gaps.count, errors = 0,
         known = (long)(summary_count(summary, "known") + summary_count(summary, "unchecked"));
    ARRAY_FOR_EACH (gap, &gaps)
        errors += gap->is_error;

    markup(out,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
           "  <testsuite name=\"inquest\" tests=\"%ld\" failures=\"%ld\" errors=\"%ld\" "
           "skipped=\"%ld\">\n",
           cases ? cases : 1, listed - known - (long)summary_count(summary, "gone"), errors,
           known + (long)gaps.count - errors);
    /* Some CI systems take a file with no test for a broken one. */
    if (!cases)
        markup(out, "    <testcase classname=\"inquest\" name=\"no crashes\"/>\n");
    JSON_FOR_EACH (group, groups)
        write_group(out, group);
    ARRAY_FOR_EACH (gap, &gaps)
        write_gap(out, gap);
    if (json_get_number(summary, "passed_over"))
        markup(out, "    <system-out>%s</system-out>\n", summary_headline(summary).text);
    markup(out, "  </testsuite>\n</testsuites>\n");
}
