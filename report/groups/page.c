/* All groups on one self-contained page. */
#include "report/groups/gaps.h"
#include "report/groups/render.h"
#include "report/render/html.h"
#include "report/render/phrases.h"

enum { MAX_LISTED_CORES = 200 };

static void write_row(FILE *out, json_object *group)
{
    json_object *example = json_get(group, "example");
    const char *status = json_get_text(group, "status");

    markup(out, "<tr><td class=\"number\">%ld<td><a href=\"#%s\">%s</a>",
           (long)json_get_number(group, "count"), group_hash(group), group_title(group));
    if (status)
        markup(out, " <span class=\"badge %s\">%s</span>", group_is_new(group) ? "new" : status,
               status);
    if (json_get(group, "doubt"))
        markup(out, "<div class=\"note\">%s</div>", json_get_text(group, "doubt"));
    markup(out,
           "<div class=\"faint\">%s</div><td class=\"tight wide\">%s<td class=\"tight "
           "wide\"><code>%s</code>\n",
           phrase_distinction(example).text, phrase_program(example), group_hash(group));
}

static void write_group(FILE *out, json_object *group)
{
    json_object *cores = json_get(group, "cores");
    size_t count = json_count(cores);

    markup(out, "<section class=\"card\" id=\"%s\"><h2>%s</h2>\n", group_hash(group),
           group_title(group));
    html_write_report(out, json_get(group, "example"));
    markup(out, "<details><summary>Crashes in this group (%ld)</summary><ul>\n",
           (long)json_get_number(group, "count"));
    for (size_t i = 0; i < count && i < MAX_LISTED_CORES; i++)
        markup(out, "<li><code>%s</code>\n",
               json_object_get_string(json_object_array_get_idx(cores, i)));
    if (count > MAX_LISTED_CORES)
        markup(out, "<li>and %ld more\n", (long)(count - MAX_LISTED_CORES));
    markup(out, "</ul></details></section>\n");
}

void summary_write_html(FILE *out, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);
    struct sentence headline = summary_headline(summary);

    html_begin_page(out, headline.text, NULL);
    markup(out, "<h1>%s</h1>\n", headline.text);
    if (json_count(groups)) {
        markup(out, "<table class=\"list\"><tr><th "
                    "class=\"number\">Crashes<th>Bug<th class=\"wide\">Program<th "
                    "class=\"wide\">Signature\n");
        JSON_FOR_EACH (group, groups)
            write_row(out, group);
        markup(out, "</table>\n");
    }
    if (gaps.count) {
        markup(out, "<table class=\"list\"><tr><th colspan=\"2\">Not looked at\n");
        ARRAY_FOR_EACH (gap, &gaps)
            markup(out,
                   "<tr><td class=\"tight\"><span class=\"badge %s\">%s</span>"
                   "<td><code>%s</code><div class=\"faint\">%s</div>\n",
                   gap->is_error ? "error" : "doubt", gap->label, gap->subject, gap->reason);
        markup(out, "</table>\n");
    }
    JSON_FOR_EACH (group, groups)
        if (json_get_number(group, "count"))
            write_group(out, group);
    html_end_page(out);
}
