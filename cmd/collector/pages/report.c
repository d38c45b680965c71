#include "cmd/collector/names/pages.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/pages/pages.h"
#include "cmd/upload/protocol.h"

void page_write_report(FILE *out, json_object *occurrence, const struct partial_report *report)
{
    const char *id = json_get_text(occurrence, "id"), *title = json_get_text(occurrence, "title");
    int64_t repeats = json_get_number(occurrence, "count") - 1;

    layout_begin(out, title, NULL);
    markup(out,
           "<nav class=\"trail\"><a href=\"/\">All groups</a> / <a href=\"/groups/%s\">%s</a></nav>"
           "<div class=\"heading\"><h1>Report <code>%s</code></h1>"
           "<a href=\"" REPORTS_PATH "/%s\" download=\"%s.json\">Download JSON</a></div>\n",
           json_get_text(occurrence, "hash"), title, id, id, id);
    markup(out, "<section class=\"card\"><dl class=\"figures\"><div><dt>When<dd>%s</div>",
           format_time(json_get_number(occurrence, "time"), TIME_FULL).text);
    markup(out, "<div><dt>Host<dd>%s</div><div><dt>Version<dd>",
           json_get_text_or(occurrence, "host", "unknown"));
    layout_write_version(out, json_get_text_or(occurrence, "version", "unknown"));
    markup(out, "</div>");
    if (repeats)
        markup(out, "<div><dt>Also stands for<dd>%s</div>",
               format_count(repeats, "repeat", "repeats").text);
    markup(out, "</dl>\n");
    layout_write_report(out, report);
    markup(out, "</section>\n");
    page_write_cores(out, json_get(occurrence, "cores"));
    html_end_page(out);
}
