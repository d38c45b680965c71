#include "cmd/collector/pages/actions.h"
#include "cmd/collector/pages/bug_cell.h"
#include "cmd/collector/pages/filters.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/plot.h"
#include "cmd/upload/connection.h"

static void write_hits(FILE *out, int64_t count, const char *one, const char *many)
{
    if (count)
        markup(out, "%s", format_count(count, one, many).text);
    else
        markup(out, "<span class=\"faint\">unknown</span>");
}

static void write_row(FILE *out, json_object *group, json_object *groups,
                      const struct list_query *query)
{
    json_object *matching = json_get(group, "matching") ?: group;
    struct list_query crashes = query_of_crashes(query);

    markup(out, "<tr><td class=\"number\"><span class=\"count\">%s</span>",
           format_number(json_get_number(matching, "count")).text);
    if (json_get_number(matching, "count") != json_get_number(group, "count"))
        markup(out, "<div class=\"hint\">of %s</div>",
               format_number(json_get_number(group, "count")).text);
    bug_write_cell(out, group, groups, &crashes);
    markup(out, "<td class=\"wide\">");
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
    markup(out, "<td class=\"end\">");
    layout_write_age(out, query->order == ORDER_FIRST_SEEN
                              ? json_get_number(group, "first_seen")
                              : json_get_number(matching, "last_seen"));
    markup(out, "\n");
}

static void write_table(FILE *out, json_object *groups, const struct list_query *query)
{
    if (!json_count(groups))
        return;
    markup(out,
           "<table class=\"list groups\"><tr><th class=\"number\">Crashes<th>Bug"
           "<th class=\"wide\">Last %ld days<th class=\"wide\">Hosts<th class=\"wide\">Versions"
           "<th class=\"end\">%s seen\n",
           (long)PLOTTED_DAYS, query->order == ORDER_FIRST_SEEN ? "First" : "Last");
    JSON_FOR_EACH (group, groups)
        write_row(out, group, groups, query);
    markup(out, "</table>\n");
    if (list_query_filters_crashes(query))
        markup(out, "<p class=\"hint\">The count and the last time are of the crashes that match "
                    "the filters. The other columns are of all a group's crashes.\n");
}

static void write_chips(FILE *out, const struct list_query *query)
{
    struct list_query other = *query;

    markup(out, "<nav class=\"chips\" aria-label=\"Filters\">");
    filters_write_chips(out, query);
    if (query->version && !query->new_in) {
        other.new_in = query->version;
        other.version = NULL;
        other.offset = 0;
        markup(out, "<a");
        link_write_href(out, "", &other);
        markup(out, ">What is new in this version?</a>");
    }
    markup(out, "</nav>\n");
}

/* An empty tab must not read as if nothing had crashed. */
static void write_nothing_found(FILE *out, const struct list_query *query, int64_t in_any_state)
{
    struct list_query all = *query;

    all.state = EVERY_STATE_NAME;
    all.offset = 0;
    markup(out, "<section class=\"card empty\"><p>");
    if (in_any_state) {
        markup(out, "There is no group in this state. <a");
        link_write_href(out, "", &all);
        markup(out, ">Show the %s in other states</a>",
               format_count(in_any_state, "group", "groups").text);
    } else {
        markup(out, "%s%s<a href=\"/\">Show all groups</a>",
               *query->search ? "A group must have every word of the search. " : "",
               filters_of(query, false).count ? "A filter takes a whole name, in its own case. "
                                              : "");
    }
    markup(out, "</section>\n");
}

static void write_list(FILE *out, json_object *list, json_object *totals,
                       const struct list_query *query)
{
    int64_t total = json_get_number(list, "total"), in_any_state = 0;
    bool is_filtered = filters_of(query, false).count;

    for (enum bug_state state = 0; state < BUG_STATES; state++)
        in_any_state += json_get_number(json_get(list, "states"), bug_state_names[state]);
    if (*query->search || is_filtered) {
        markup(out, "<h1>%s",
               in_any_state ? format_count(in_any_state, "group matches", "groups match").text
                            : "No group matches");
        if (*query->search)
            markup(out, " <q>%s</q>", query->search);
        markup(out, "</h1>\n");
    } else {
        markup(out, "<h1>%s in %s</h1><section class=\"card\">",
               format_count(json_get_number(totals, "crashes"), "crash", "crashes").text,
               format_count(in_any_state, "group", "groups").text);
        plot_write_figure(out, json_get(totals, "daily"), PLOT_DAYS);
        markup(out, "</section>\n");
    }
    if (is_filtered)
        write_chips(out, query);
    filters_write_form(out, query, totals);
    markup(out, "<div class=\"heading\">");
    filters_write_state_tabs(out, query, json_get(list, "states"));
    filters_write_order_tabs(out, query);
    markup(out, "</div>");
    write_table(out, json_get(list, "groups"), query);
    if (total)
        layout_write_pager(out, query, total, "group", "groups");
    else
        write_nothing_found(out, query, in_any_state);
}

static void write_first_steps(FILE *out, const struct visitor *visitor)
{
    const char *token = visitor->has_tokens ? " --token-file FILE" : "";

    markup(out,
           "<section class=\"card first-steps\"><h1>No crashes yet</h1>"
           "<p>Send the report of a core file:"
           "<pre class=\"command\">inquest analyze CORE --upload %s%s</pre>"
           "<p>Or run a command, and send whatever crashes beneath it:"
           "<pre class=\"command\">inquest run --upload %s%s -- COMMAND</pre><p>",
           visitor->own_url.text, token, visitor->own_url.text, token);
    if (visitor->has_tokens)
        markup(out, "<code>FILE</code> holds this collector's <b>submit token</b>, which is not "
                    "the one that you signed in with. The variable <code>" TOKEN_VARIABLE
                    "</code> may hold it instead.");
    else
        markup(out, "This collector needs no token, and only this host can reach it.");
    markup(out, "</section>\n");
}

void page_write_groups(FILE *out, json_object *list, json_object *totals,
                       const struct list_query *query, const struct visitor *visitor)
{
    layout_begin(out, "Crashes", query);
    if (visitor->deleted > 0)
        markup(out, "<p class=\"done\" role=\"status\">%s deleted.\n",
               format_count(visitor->deleted, "report was", "reports were").text);
    if (json_get_number(totals, "regrouping"))
        markup(out,
               "<p class=\"note\">Crashes are being regrouped, with %s to go. Until then, one "
               "bug may show as two groups.\n",
               format_number(json_get_number(totals, "regrouping")).text);
    if (json_get_number(totals, "groups"))
        write_list(out, list, totals, query);
    else
        write_first_steps(out, visitor);
    if (json_get_number(list, "total"))
        actions_write_host_deletion(out, query->host, visitor);
    html_end_page(out);
}
