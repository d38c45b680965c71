#include "cmd/collector/names/pages.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/pages.h"
#include "cmd/collector/pages/plot.h"

enum { SHOWN_HITS = 6 };

static void write_overview(FILE *out, json_object *group)
{
    markup(out, "<section class=\"card\"><dl class=\"figures\"><div><dt>Crashes<dd>%s</div>",
           format_number(json_get_number(group, "count")).text);
    markup(out, "<div><dt>Program<dd>%s</div><div><dt>First seen<dd>",
           json_get_text(group, "program"));
    layout_write_age(out, json_get_number(group, "first_seen"));
    markup(out, "</div><div><dt>Last seen<dd>");
    layout_write_age(out, json_get_number(group, "last_seen"));
    markup(out, "</div></dl><div class=\"columns\">");
    plot_write_figure(out, json_get(group, "daily"), PLOT_DAYS);
    plot_write_figure(out, json_get(group, "hourly"), PLOT_HOURS);
    markup(out, "</div></section>\n");
}

static void write_hit(FILE *out, json_object *hit, int64_t crashes, bool is_version)
{
    markup(out, "<div class=\"hit\"><span>");
    if (is_version)
        layout_write_version(out, json_get_text(hit, "name"));
    else
        markup(out, "%s", json_get_text(hit, "name"));
    markup(out, "</span><meter value=\"%ld\" max=\"%ld\"></meter><span>%s</span></div>\n",
           (long)json_get_number(hit, "count"), (long)crashes,
           format_number(json_get_number(hit, "count")).text);
}

static void write_hits(FILE *out, json_object *group, bool of_versions)
{
    json_object *hits = json_get(group, of_versions ? "versions" : "hosts");
    int64_t total = json_get_number(group, of_versions ? "version_count" : "host_count");
    size_t listed = json_count(hits);

    markup(out, "<section class=\"card\"><h2>%s</h2>\n",
           of_versions ? format_count(total, "version", "versions").text
                       : format_count(total, "host", "hosts").text);
    for (size_t i = 0; i < listed; i++) {
        if (i == SHOWN_HITS)
            markup(out, "<details><summary>%s%ld%s</summary>",
                   total > LISTED_HITS ? "The next " : "", (long)(listed - i),
                   total > LISTED_HITS ? "" : " more");
        write_hit(out, json_object_array_get_idx(hits, i), json_get_number(group, "count"),
                  of_versions);
    }
    if (listed > SHOWN_HITS)
        markup(out, "</details>");
    if (!listed)
        markup(out, "<p class=\"faint\">No report names one.");
    markup(out, "</section>\n");
}

static void write_reports(FILE *out, json_object *reports)
{
    markup(out, "<table class=\"list reports\"><tr><th>Report<th>When<th>Host<th>Version\n");
    JSON_FOR_EACH (report, reports) {
        int64_t repeats = json_get_number(report, "count") - 1;
        markup(out, "<tr><td><a href=\"/reports/%s\"><code>%s</code></a>",
               json_get_text(report, "id"), json_get_text(report, "id"));
        if (repeats)
            markup(out, " <span class=\"badge\">and %s</span>",
                   format_count(repeats, "repeat", "repeats").text);
        markup(out, "<td>");
        layout_write_age(out, json_get_number(report, "time"));
        markup(out, "<td>%s<td>", json_get_text(report, "host"));
        layout_write_version(out, json_get_text(report, "version"));
        markup(out, "\n");
    }
    markup(out, "</table>\n");
}

void page_write_group(FILE *out, json_object *group, const struct partial_report *example,
                      const struct list_query *query)
{
    const char *title = json_get_text(json_get(group, "signature"), "title");
    json_object *reports = json_get(group, "reports");
    int64_t stored = json_get_number(group, "stored");

    layout_begin(out, title, NULL);
    markup(out, "<nav class=\"trail\"><a href=\"/\">All groups</a></nav><h1>%s</h1>\n", title);
    /* Whoever pages through the reports has seen the rest. */
    if (!query->offset) {
        if (json_get(group, "successors")) {
            markup(out,
                   "<p class=\"note\">Some of this group's crashes have moved to these groups. "
                   "The rest, counted below, %s.\n",
                   stored ? "could not be told apart, or are of another bug"
                          : "cannot be sorted, since their reports have expired");
            page_write_successor_list(out, json_get(group, "successors"));
        }
        write_overview(out, group);
        if (example->root) {
            markup(out, "<section class=\"card\"><h2>Latest report</h2>\n");
            layout_write_report(out, example);
            markup(out, "</section>\n");
        }
        page_write_cores(out, json_get(group, "cores"));
        markup(out, "<div class=\"columns\">");
        write_hits(out, group, false);
        write_hits(out, group, true);
        markup(out, "</div>\n");
    }
    if (json_count(reports))
        write_reports(out, reports);
    if (!stored)
        markup(out, "<p class=\"faint\">This group's reports have all expired. Its counts remain.");
    layout_write_pager(out, query, stored);
    html_end_page(out);
}
