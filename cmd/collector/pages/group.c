#include "cmd/collector/pages/actions.h"
#include "cmd/collector/pages/bug_cell.h"
#include "cmd/collector/pages/builds.h"
#include "cmd/collector/pages/filters.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/plot.h"

enum { SHOWN_HITS = 6 };

static void write_overview(FILE *out, json_object *group)
{
    markup(out, "<section class=\"card\"><dl class=\"figures\"><div><dt>Crashes<dd>%s</div>",
           format_number(json_get_number(group, "count")).text);
    markup(out, "<div><dt>Program<dd>");
    bug_write_programs(out, group);
    markup(out, "</div><div><dt>First seen<dd>");
    layout_write_age(out, json_get_number(group, "first_seen"));
    markup(out, "</div><div><dt>Last seen<dd>");
    layout_write_age(out, json_get_number(group, "last_seen"));
    markup(out, "</div></dl><div class=\"columns\">");
    plot_write_figure(out, json_get(group, "daily"), PLOT_DAYS);
    plot_write_figure(out, json_get(group, "hourly"), PLOT_HOURS);
    markup(out, "</div></section>\n");
}

static const struct hit_kind {
    const char *one, *many, *count_key;
    size_t fewest_shown; /* a card with fewer would say nothing */
} hit_kinds[] = {
    [FACET_HOST] = {"host", "hosts", "host_count", 0},
    [FACET_VERSION] = {"version", "versions", "version_count", 0},
    [FACET_PROGRAM] = {"program", "programs", "program_count", 2},
    [FACET_LABELS] = {"label", "labels", "label_count", 1},
};

/* It links to this group's reports that have the name. */
static void write_hit(FILE *out, json_object *hit, int64_t crashes, enum facet facet)
{
    const char *name = json_get_text(hit, "name");
    struct list_query query = {.host = facet == FACET_HOST ? name : NULL,
                               .version = facet == FACET_VERSION ? name : NULL,
                               .program = facet == FACET_PROGRAM ? name : NULL,
                               .labels = {facet == FACET_LABELS ? name : NULL}};

    markup(out, "<div class=\"hit\"><a");
    link_write_href(out, "", &query);
    markup(out, ">");
    if (facet == FACET_VERSION)
        layout_write_version(out, name);
    else
        markup(out, "%s", name);
    markup(out, "</a><meter value=\"%ld\" max=\"%ld\"></meter><span>%s</span></div>\n",
           (long)json_get_number(hit, "count"), (long)crashes,
           format_number(json_get_number(hit, "count")).text);
}

static void write_hits(FILE *out, json_object *group, enum facet facet)
{
    const struct hit_kind *kind = &hit_kinds[facet];
    json_object *hits = json_get(group, kind->many);
    size_t listed = json_count(hits);
    int64_t total = json_get_number(group, kind->count_key);

    if (listed < kind->fewest_shown)
        return;
    markup(out, "<section class=\"card\"><h2>%s</h2>\n",
           facet == FACET_LABELS ? "Labels" : format_count(total, kind->one, kind->many).text);
    for (size_t i = 0; i < listed; i++) {
        if (i == SHOWN_HITS)
            markup(out, "<details><summary>%s%ld%s</summary>",
                   total > LISTED_HITS ? "The next " : "", (long)(listed - i),
                   total > LISTED_HITS ? "" : " more");
        write_hit(out, json_object_array_get_idx(hits, i), json_get_number(group, "count"), facet);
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

static void write_filters(FILE *out, json_object *matching, const struct list_query *query)
{
    struct list_query crashes = query_of_crashes(query);

    markup(out, "<nav class=\"chips\" aria-label=\"Filters\">");
    filters_write_chips(out, &crashes);
    markup(out, "<span>%s.</span><a",
           format_count(json_get_number(matching, "count"), "crash matches", "crashes match").text);
    link_write_href(out, "/", &crashes);
    markup(out, ">Other groups that match</a></nav>\n");
}

static void write_successors(FILE *out, json_object *group)
{
    markup(out,
           "<p class=\"note\">Some of this group's crashes have moved to these groups. "
           "The rest, counted below, %s.\n",
           json_get_number(group, "stored") ? "could not be told apart, or are of another bug"
                                            : "cannot be sorted, since their reports have expired");
    page_write_successor_list(out, json_get(group, "successors"));
}

void page_write_group(FILE *out, json_object *group, const struct partial_report *example,
                      const struct list_query *query, const struct visitor *visitor)
{
    const char *title = json_get_text(json_get(group, "signature"), "title");
    json_object *reports = json_get(group, "reports"), *matching = json_get(group, "matching");
    int64_t stored = json_get_number(matching ?: group, "stored");
    /* Later pages of reports leave out the overview, which the first page has. */
    bool is_first_page = !query->offset;

    layout_begin(out, title, NULL);
    markup(out, "<nav class=\"trail\"><a href=\"/\">All groups</a></nav><h1>%s", title);
    bug_write_badges(out, group);
    markup(out, "<small>%s</small></h1>\n", bug_distinction(group).text);
    if (is_first_page) {
        if (json_get(group, "successors"))
            write_successors(out, group);
        actions_write_for_group(out, group, visitor);
        write_overview(out, group);
    }
    if (matching)
        write_filters(out, matching, query);
    if (is_first_page) {
        if (example->root) {
            markup(out, "<section class=\"card\"><h2>Latest report%s</h2>\n",
                   matching ? " that matches" : "");
            layout_write_report(out, example);
            markup(out, "</section>\n");
        }
        page_write_cores(out, json_get(group, "cores"));
        markup(out, "<div class=\"columns\">");
        for (enum facet facet = 0; facet <= FACET_LABELS; facet++)
            write_hits(out, group, facet);
        markup(out, "</div>\n");
    }
    if (json_count(reports))
        write_reports(out, reports);
    if (stored)
        layout_write_pager(out, query, stored, "report", "reports");
    else
        markup(out, "<p class=\"faint\">%s\n",
               json_get_number(group, "stored")
                   ? "No report that is still kept matches the filters."
                   : "This group's reports have all expired. Its counts remain.");
    html_end_page(out);
}
