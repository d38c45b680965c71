#include "cmd/collector/pages/builds.h"

#include "cmd/collector/pages/layout.h"
#include "cmd/upload/protocol.h"

#include <string.h>

static void write_lacks(FILE *out, json_object *build)
{
    json_object *lacks = json_get(build, "lacks");

    for (size_t i = 0; i < json_count(lacks); i++) {
        const char *lack = json_text_at(lacks, i);
        markup(out, "%s%s", i ? ", " : "",
               strcmp(lack, "debug-file") == 0 ? "debug file"
               : strcmp(lack, "dwz-file") == 0 ? "dwz file"
                                               : lack);
    }
    if (json_get(build, "dwz_build_id"))
        markup(out, " <code>%s</code>", json_get_text(build, "dwz_build_id"));
}

static void write_build(FILE *out, json_object *build)
{
    markup(out, "<tr><td><b>%s</b><div class=\"faint\">%s</div><code>%s</code><td>",
           basename(json_get_text_or(build, "path", "")), json_get_text_or(build, "path", ""),
           json_get_text(build, "build_id"));
    write_lacks(out, build);
    markup(out, "<td class=\"number\">%s<td><a href=\"/reports/%s\">",
           format_number(json_get_number(build, "reports")).text,
           json_get_text(build, "latest_report"));
    layout_write_age(out, json_get_number(build, "last_seen"));
    markup(out, "</a>\n");
}

void page_write_builds(FILE *out, json_object *list, const char *own_url, bool needs_token)
{
    json_object *builds = json_get(list, "builds");
    int64_t left_out = json_get_number(list, "total") - (int64_t)json_count(builds),
            queued = json_get_number(list, "queued");

    layout_begin(out, "Missing files", NULL);
    markup(
        out,
        "<nav class=\"trail\"><a href=\"/\">All groups</a></nav><h1>Missing files</h1>\n"
        "<section class=\"card\"><p>%s A debug file gives the frames their names, and the binary "
        "adds where the bad value came from. Send both from each build, before or after it "
        "crashes:<pre class=\"command\">inquest symbols --to %s%s PATH...</pre>",
        json_count(builds) ? "Reports are waiting for the files of these builds."
                           : "No report is waiting for the files of a build.",
        own_url, needs_token ? " --token-file FILE" : "");
    if (queued)
        markup(out, "<p class=\"note\">%s being named now.",
               format_count(queued, "report is", "reports are").text);
    markup(out, "</section>\n");
    if (json_count(builds)) {
        markup(out, "<table class=\"card list builds\"><tr><th>Build<th>Lacks"
                    "<th class=\"number\">Reports<th>Latest\n");
        JSON_FOR_EACH (build, builds)
            write_build(out, build);
        markup(out, "</table>\n");
    }
    if (left_out > 0)
        markup(out, "<p class=\"note\">%s fewer reports.\n",
               format_count(left_out, "more build has", "more builds have").text);
    html_end_page(out);
}

void page_write_cores(FILE *out, json_object *cores)
{
    if (!json_count(cores))
        return;
    markup(out, "<section class=\"card\"><h2>Slim %s</h2>",
           json_count(cores) == 1 ? "core" : "cores");
    JSON_FOR_EACH (core, cores) {
        const char *id = json_get_text(core, "report");
        markup(out,
               "<p><a href=\"" CORES_PATH "%s\" download>Download</a> %s KiB, of "
               "<a href=\"/reports/%s\">a crash on %s</a> ",
               id, format_number((json_get_number(core, "size") + 1023) / 1024).text, id,
               json_get_text_or(core, "host", "an unknown host"));
        layout_write_age(out, json_get_number(core, "time"));
        markup(out, "<pre class=\"command\">%s</pre>\n", json_get_text(core, "command"));
    }
    markup(out, "</section>\n");
}
