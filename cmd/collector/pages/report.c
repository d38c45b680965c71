#include "cmd/collector/pages/actions.h"
#include "cmd/collector/pages/builds.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/links.h"
#include "cmd/upload/protocol.h"

/* `query` has a host or a version, or neither if that is unknown. */
static void write_origin(FILE *out, const char *caption, struct list_query query)
{
    markup(out, "<div><dt>%s<dd>", caption);
    if (!query.host && !query.version) {
        markup(out, "unknown</div>");
        return;
    }
    markup(out, "<a");
    link_write_href(out, "/", &query);
    markup(out, ">%s", query.host);
    layout_write_version(out, query.version);
    markup(out, "</a></div>");
}

static void write_figures(FILE *out, json_object *occurrence)
{
    int64_t repeats = json_get_number(occurrence, "count") - 1;

    markup(out, "<dl class=\"figures\"><div><dt>When<dd>%s</div>",
           format_time(json_get_number(occurrence, "time"), TIME_FULL).text);
    write_origin(out, "Host", (struct list_query){.host = json_get_text(occurrence, "host")});
    write_origin(out, "Version",
                 (struct list_query){.version = json_get_text(occurrence, "version")});
    if (repeats)
        markup(out, "<div><dt>Also stands for<dd>%s</div>",
               format_count(repeats, "repeat", "repeats").text);
    markup(out, "</dl>\n");
}

void page_write_report(FILE *out, json_object *occurrence, const struct partial_report *report,
                       const struct visitor *visitor)
{
    const char *id = json_get_text(occurrence, "id"), *title = json_get_text(occurrence, "title"),
               *hash = json_get_text(occurrence, "hash");

    layout_begin(out, title, NULL);
    markup(out,
           "<nav class=\"trail\"><a href=\"/\">All groups</a> / <a href=\"/groups/%s\">%s</a></nav>"
           "<div class=\"heading\"><h1>Report <code>%s</code></h1>",
           hash, title, id);
    if (report)
        markup(out, "<a href=\"" REPORTS_PATH "/%s\" download=\"%s.json\">Download JSON</a>", id,
               id);
    markup(out, "</div>\n<section class=\"card\">");
    write_figures(out, occurrence);
    if (report)
        layout_write_report(out, report);
    else
        markup(out,
               "<p class=\"warning\">This report is no longer kept. It still counts in its group, "
               "<a href=\"/groups/%s\">%s</a>.\n",
               hash, title);
    markup(out, "</section>\n");
    page_write_cores(out, json_get(occurrence, "cores"));
    actions_write_report_deletion(out, occurrence, visitor);
    actions_write_host_deletion(out, json_get_text(occurrence, "host"), visitor);
    html_end_page(out);
}
