#include "cmd/collector/pages/filters.h"

#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/pages.h"

#include <string.h>

static void begin_tab(FILE *out, struct list_query query, bool is_current, const char *caption)
{
    query.offset = 0;
    markup(out, is_current ? "<a aria-current=\"true\"" : "<a");
    link_write_href(out, "", &query);
    markup(out, ">%s", caption);
}

void filters_write_state_tabs(FILE *out, const struct list_query *query, json_object *counts)
{
    static const struct {
        const char *caption, *parameter;
        unsigned states;
    } tabs[] = {
        {"Open", "open,regressed", UNSETTLED_STATES},
        {"Regressed", "regressed", 1U << BUG_REGRESSED},
        {"Fixed", "fixed", 1U << BUG_FIXED},
        {"Ignored", "ignored", 1U << BUG_IGNORED},
        {"All", EVERY_STATE_NAME, EVERY_STATE},
    };
    struct list_query other = *query;

    markup(out, "<nav class=\"tabs states\" aria-label=\"State\">");
    for (size_t i = 0; i < LENGTH(tabs); i++) {
        int64_t count = 0;
        for (enum bug_state state = 0; state < BUG_STATES; state++)
            if (tabs[i].states >> state & 1)
                count += json_get_number(counts, bug_state_names[state]);
        other.state = tabs[i].parameter;
        begin_tab(out, other, (query->states & EVERY_STATE) == tabs[i].states, tabs[i].caption);
        markup(out, " <span class=\"%s\">%s</span></a>",
               count && tabs[i].states == 1U << BUG_REGRESSED ? "alarm" : "faint",
               format_number(count).text);
    }
    markup(out, "</nav>\n");
}

void filters_write_order_tabs(FILE *out, const struct list_query *query)
{
    static const char *const captions[ORDERS] = {"Most crashes", "Last seen", "First seen"};
    struct list_query other = *query;

    markup(out, "<nav class=\"tabs\" aria-label=\"Order\">");
    for (other.order = 0; other.order < ORDERS; other.order++) {
        begin_tab(out, other, other.order == query->order, captions[other.order]);
        markup(out, "</a>");
    }
    markup(out, "</nav>\n");
}

static void write_suggestions(FILE *out, json_object *totals, const char *key)
{
    json_object *hits = json_get(totals, key);

    markup(out, "<datalist id=\"%s\">", key);
    JSON_FOR_EACH (hit, hits)
        markup(out, "<option value=\"%s\">%s</option>", json_get_text(hit, "name"),
               format_count(json_get_number(hit, "count"), "crash", "crashes").text);
    markup(out, "</datalist>\n");
}

static void write_field(FILE *out, const struct filter *filter)
{
    static const struct {
        const char *name, *suggestions, *hint;
    } fields[] = {
        {"program", "programs", "any"},
        {"host", "hosts", "any"},
        {"version", "versions", "any"},
        {"new_in", "versions", "bugs that no older one has"},
        {"label", "labels", "KEY=VALUE"},
        {"since", "ages", "7d, or 2027-01-31"},
        {"until", "ages", "12h, or 2027-01-31T09:30"},
    };

    for (size_t i = 0; i < LENGTH(fields); i++)
        if (strcmp(filter->name, fields[i].name) == 0)
            markup(out,
                   "<label>%s<input name=\"%s\" value=\"%s\" list=\"%s\" placeholder=\"%s\" "
                   "autocomplete=\"off\" autocapitalize=\"none\"></label>\n",
                   filter->caption, filter->name, filter->value, fields[i].suggestions,
                   fields[i].hint);
}

void filters_write_form(FILE *out, const struct list_query *query, json_object *totals)
{
    struct filter_list filters = filters_of(query, true);
    struct list_query rest = query_without_filters(query);

    markup(out, "<details class=\"filters\"><summary>Filter by program, host, version, label or "
                "time</summary><form action=\"/\" class=\"card\">");
    link_write_hidden_fields(out, &rest);
    for (size_t i = 0; i < filters.count; i++)
        write_field(out, &filters.items[i]);
    markup(out, "<button class=\"primary\">Apply</button></form>");
    write_suggestions(out, totals, "programs");
    write_suggestions(out, totals, "hosts");
    write_suggestions(out, totals, "versions");
    write_suggestions(out, totals, "labels");
    markup(out, "<datalist id=\"ages\"><option value=\"1h\">an hour ago<option value=\"24h\">a day "
                "ago<option value=\"7d\">a week ago<option value=\"30d\">30 days ago</datalist>"
                "</details>\n");
}

void filters_write_chips(FILE *out, const struct list_query *query)
{
    struct filter_list filters = filters_of(query, false);

    for (const struct filter *at = filters.items; at < filters.items + filters.count; at++) {
        markup(out, "<a class=\"chip\" title=\"Remove this filter\"");
        link_write_href_without(out, query, at);
        markup(out, ">%s <b>", at->caption);
        if (at->value == query->version || at->value == query->new_in)
            layout_write_version(out, at->value);
        else
            markup(out, "%s", at->value);
        markup(out, "</b> &times;</a>\n");
    }
}
