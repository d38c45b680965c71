/* A test case for each group. A known one is skipped, and a gone one passes. */
#include "report/groups/render.h"
#include "report/groups/tally.h"
#include "report/html/markup.h"
#include "report/phrases.h"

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
    if (strcmp(status, "gone") != 0) {
        AUTO_FREE char *text = group_example_text(group);
        markup(out, "      <%s message=\"%s\">%s\nCrashes: %ld\n", element,
               json_get_text_or(crash, "summary", ""), text, (long)json_get_number(group, "count"));
        for (size_t i = 0; i < json_count(cores) && i < MAX_LISTED_CORES; i++)
            markup(out, "  %s\n", json_object_get_string(json_object_array_get_idx(cores, i)));
        markup(out, "</%s>\n", element);
    }
    markup(out, "    </testcase>\n");
}

void summary_write_junit(FILE *out, json_object *summary)
{
    json_object *groups = json_get(summary, "groups"), *failures = json_get(summary, "failures");
    long listed = (long)json_count(groups), errors = (long)json_count(failures),
         known = (long)summary_count(summary, "known");
    long cases = listed + errors;

    markup(out,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
           "  <testsuite name=\"inquest\" tests=\"%ld\" failures=\"%ld\" errors=\"%ld\" "
           "skipped=\"%ld\">\n",
           cases ? cases : 1, listed - known - (long)summary_count(summary, "gone"), errors, known);
    /* Some CI systems take a file with no test for a broken one. */
    if (!cases)
        markup(out, "    <testcase classname=\"inquest\" name=\"no crashes\"/>\n");
    JSON_FOR_EACH (group, groups)
        write_group(out, group);
    JSON_FOR_EACH (failure, failures)
        markup(out,
               "    <testcase classname=\"unreadable\" name=\"%s\"><error "
               "message=\"%s\"/></testcase>\n",
               json_get_text(failure, "path"), json_get_text(failure, "error"));
    markup(out, "  </testsuite>\n</testsuites>\n");
}
