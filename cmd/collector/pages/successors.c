/* Where the crashes of a group have gone. */
#include "cmd/collector/pages/bug_cell.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/pages.h"

void page_write_successor_list(FILE *out, json_object *successors)
{
    markup(out, "<table class=\"list groups\"><tr><th class=\"number\">Crashes<th>Bug"
                "<th class=\"end\">Last seen\n");
    JSON_FOR_EACH (group, successors) {
        markup(out, "<tr><td class=\"number count\">%s",
               format_number(json_get_number(group, "count")).text);
        bug_write_cell(out, group, successors, &(struct list_query){0});
        markup(out, "<td class=\"end\">");
        layout_write_age(out, json_get_number(group, "last_seen"));
        markup(out, "\n");
    }
    markup(out, "</table>\n");
}

void page_write_split_group(FILE *out, const char *hash, json_object *successors)
{
    layout_begin(out, "This group has been split", NULL);
    markup(out,
           "<nav class=\"trail\"><a href=\"/\">All groups</a></nav>"
           "<h1>This group has been split</h1>\n"
           "<p>The crashes of group <code>%s</code> are now in these groups.\n",
           hash);
    page_write_successor_list(out, successors);
    html_end_page(out);
}
