#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/pages.h"
#include "cmd/collector/pages/plot.h"

enum { NEW_FOR_SECONDS = 86400 };

static void write_hits(FILE *out, int64_t count, const char *one, const char *many)
{
    if (count)
        markup(out, "%s", format_count(count, one, many).text);
    else
        markup(out, "<span class=\"faint\">unknown</span>");
}

static void write_row(FILE *out, json_object *group)
{
    json_object *signature = json_get(group, "signature");

    markup(out, "<tr><td class=\"number count\">%s<td class=\"bug\"><a href=\"/groups/%s\">%s</a>",
           format_number(json_get_number(group, "count")).text, json_get_text(signature, "hash"),
           json_get_text(signature, "title"));
    if (json_get_number(group, "first_seen") > time(NULL) - NEW_FOR_SECONDS)
        markup(out, " <span class=\"badge new\" title=\"First seen in the last day\">new</span>");
    markup(out, "<div class=\"faint\"><b>%s</b> %s</div><td class=\"wide\">",
           json_get_text(group, "program"), json_get_text(group, "summary"));
    plot_write_bars(out, json_get(group, "daily"), PLOT_DAYS);
    markup(out, "<td class=\"wide hits\">");
    if (json_get(group, "only_host"))
        markup(out, "%s", json_get_text(group, "only_host"));
    else
        write_hits(out, json_get_number(group, "host_count"), "host", "hosts");
    markup(out, "<td class=\"wide hits\">");
    if (json_get(group, "only_version"))
        layout_write_version(out, json_get_text(group, "only_version"));
    else
        write_hits(out, json_get_number(group, "version_count"), "version", "versions");
    markup(out, "<td>");
    layout_write_age(out, json_get_number(group, "last_seen"));
    markup(out, "\n");
}

static void write_sort_link(FILE *out, struct list_query query, enum list_order order,
                            const char *label)
{
    markup(out, "<a");
    if (query.order == order)
        markup(out, " aria-current=\"true\"");
    query.order = order;
    query.offset = 0;
    layout_write_href(out, &query);
    markup(out, ">%s</a>", label);
}

static void write_table(FILE *out, json_object *groups)
{
    if (!json_count(groups))
        return;
    markup(out,
           "<table class=\"list groups\"><tr><th class=\"number\">Crashes<th>Bug"
           "<th class=\"wide\">Last %ld days<th class=\"wide\">Hosts<th class=\"wide\">Versions"
           "<th>Last seen\n",
           (long)PLOTTED_DAYS);
    JSON_FOR_EACH (group, groups)
        write_row(out, group);
    markup(out, "</table>\n");
}

static void write_list(FILE *out, json_object *list, json_object *totals,
                       const struct list_query *query)
{
    int64_t total = json_get_number(list, "total");

    markup(out, "<div class=\"heading\"><h1>");
    if (*query->search)
        markup(out, "%s <q>%s</q>",
               total ? format_count(total, "group matches", "groups match").text
                     : "No group matches",
               query->search);
    else
        markup(out, "%s in %s",
               format_count(json_get_number(totals, "crashes"), "crash", "crashes").text,
               format_count(total, "group", "groups").text);
    markup(out, "</h1><nav class=\"tabs\" aria-label=\"Order\">");
    write_sort_link(out, *query, ORDER_COUNT, "Most crashes");
    write_sort_link(out, *query, ORDER_LAST_SEEN, "Last seen");
    markup(out, "</nav></div>\n");
    if (!*query->search) {
        markup(out, "<section class=\"card\">");
        plot_write_figure(out, json_get(totals, "daily"), PLOT_DAYS);
        markup(out, "</section>\n");
    }
    write_table(out, json_get(list, "groups"));
    layout_write_pager(out, query, total);
}

void page_write_groups(FILE *out, json_object *list, json_object *totals,
                       const struct list_query *query)
{
    layout_begin(out, "Crashes", query);
    if (json_get_number(totals, "regrouping"))
        markup(out,
               "<p class=\"note\">Crashes are being regrouped, with %s to go. Until then, one "
               "bug may show as two groups.\n",
               format_number(json_get_number(totals, "regrouping")).text);
    if (json_get_number(totals, "groups"))
        write_list(out, list, totals, query);
    else
        markup(out, "<section class=\"card empty\"><h1>No crashes yet</h1>"
                    "<p>Send the first with this collector's address as the URL:"
                    "<pre>inquest analyze CORE --upload URL</pre></section>\n");
    html_end_page(out);
}
