#include "cmd/collector/pages/layout.h"

#include "cmd/collector/embedded.h"
#include "cmd/collector/pages/builds.h"
#include "cmd/collector/pages/links.h"
#include "report/json_read.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

void layout_begin(FILE *out, const char *title, const struct list_query *query)
{
    html_begin_page(out, title, STYLE_URL);
    markup(out,
           "<header><a class=\"brand\" href=\"/\">inquest</a>"
           "<a href=\"" BUILDS_URL "\">Missing files</a><form action=\"/\" role=\"search\">"
           "<input type=\"search\" name=\"q\" value=\"%s\" aria-label=\"Search\" "
           "placeholder=\"Function, program, host, version or id\">",
           query ? query->search : "");
    if (query) {
        struct list_query rest = *query;
        rest.search = NULL;
        link_write_hidden_fields(out, &rest);
    }
    markup(out, "<button>Search</button></form></header>\n");
}

void layout_write_error(FILE *out, const char *title, const char *message)
{
    layout_begin(out, title, NULL);
    markup(out,
           "<section class=\"card empty\"><h1>%s</h1><p class=\"sentence\">%s."
           "<p><a href=\"/\">All groups</a></section>\n",
           title, message);
    html_end_page(out);
}

void layout_write_report(FILE *out, const struct partial_report *report)
{
    html_write_report(out, report->root);
    if (report->threads_left_out)
        markup(out, "<p class=\"note\">The JSON report has %s, which would not fit on this page.\n",
               format_count((int64_t)report->threads_left_out, "more thread", "more threads").text);
}

void layout_write_style(FILE *out)
{
    fputs(html_style, out);
    fputs(collector_style, out);
}

void layout_write_icon(FILE *out)
{
    fputs("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 16 16\">"
          "<path fill=\"#c1272d\" d=\"M1 10h4v5H1zM6 1h4v14H6zM11 6h4v9h-4z\"/></svg>\n",
          out);
}

struct short_text format_number(int64_t number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)number);
    struct short_text formatted = {0};

    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            formatted.text[to++] = ',';
        formatted.text[to++] = digits[from];
    }
    return formatted;
}

struct short_text format_count(int64_t number, const char *one, const char *many)
{
    struct short_text formatted;

    snprintf(formatted.text, sizeof formatted.text, "%.31s %.31s", format_number(number).text,
             number == 1 ? one : many);
    return formatted;
}

struct short_text format_time(int64_t time, enum time_style style)
{
    struct short_text formatted = {0};
    struct tm parts;

    if (gmtime_r(&(time_t){time}, &parts))
        strftime(formatted.text, sizeof formatted.text,
                 style == TIME_DAY    ? "%d %b"
                 : style == TIME_HOUR ? "%d %b %H:00 UTC"
                 : style == TIME_FULL ? "%F %T UTC"
                                      : "%FT%TZ",
                 &parts);
    return formatted;
}

void layout_write_age(FILE *out, int64_t when)
{
    int64_t minutes = (time(NULL) - when) / 60, hours = minutes / 60, days = hours / 24;
    struct short_text span = days > 1    ? format_count(days, "day", "days")
                             : hours > 0 ? format_count(hours, "hour", "hours")
                                         : format_count(minutes, "minute", "minutes");

    markup(out, "<time datetime=\"%s\" title=\"%s\">%s %s</time>", format_time(when, TIME_ISO).text,
           format_time(when, TIME_FULL).text, minutes > 0 ? span.text : "just",
           minutes > 0 ? "ago" : "now");
}

void layout_write_version(FILE *out, const char *version)
{
    enum { SHOWN_DIGITS = 10, SHORTEST_BUILD_ID = 16 };
    char start[SHOWN_DIGITS + 1] = "";

    if (!version || strlen(version) < SHORTEST_BUILD_ID || !is_hex(version, strlen(version))) {
        markup(out, "%s", version);
        return;
    }
    memcpy(start, version, SHOWN_DIGITS);
    markup(out, "<code title=\"build-id %s\">%s</code>", version, start);
}

struct short_text group_path(const char *hash)
{
    struct short_text path;

    snprintf(path.text, sizeof path.text, "/groups/%s", hash);
    return path;
}

static void write_step(FILE *out, struct list_query query, int64_t offset, const char *relation,
                       const char *label)
{
    query.offset = offset;
    markup(out, "<a rel=\"%s\"", relation);
    link_write_href(out, "", &query);
    markup(out, ">%s</a>", label);
}

void layout_write_pager(FILE *out, const struct list_query *query, int64_t total, const char *one,
                        const char *many)
{
    int64_t end = MIN(query->offset + query->limit, total);

    if (query->offset >= total) {
        markup(out,
               "<section class=\"card empty\"><p>This page is past the end: the list has %s.<p>",
               format_count(total, one, many).text);
        write_step(out, *query, (total - 1) / query->limit * query->limit, "prev",
                   "Go to the last page");
        markup(out, "</section>\n");
        return;
    }
    if (!query->offset && end == total)
        return;
    markup(out, "<nav class=\"pager\">");
    if (query->offset)
        write_step(out, *query, MAX(query->offset - query->limit, 0), "prev", "Previous");
    markup(out, "<span class=\"faint\">%s to %s of %s</span>",
           format_number(query->offset + 1).text, format_number(end).text,
           format_number(total).text);
    if (end < total)
        write_step(out, *query, end, "next", "Next");
    markup(out, "</nav>\n");
}
