#include "cmd/collector/pages/layout.h"

#include "cmd/collector/embedded.h"
#include "report/json_read.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

void layout_begin(FILE *out, const char *title, const struct selection *selection)
{
    html_begin_page(out, title, STYLE_URL);
    markup(out,
           "<header><a class=\"brand\" href=\"/\">inquest</a><form action=\"/\" role=\"search\">"
           "<input type=\"search\" name=\"q\" value=\"%s\" aria-label=\"Search\" "
           "placeholder=\"Function, program, host, version or id\">",
           selection ? selection->search : "");
    if (selection && selection->by_last_seen)
        markup(out, "<input type=\"hidden\" name=\"sort\" value=\"last_seen\">");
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

void layout_write_report(FILE *out, const struct document *report)
{
    html_write_report(out, report->root);
    if (report->threads_left_out)
        markup(out, "<p class=\"note\">The JSON report has %s, which would not fit on this page.\n",
               words_count((int64_t)report->threads_left_out, "more thread", "more threads").text);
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

struct words words_number(int64_t number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)number);
    struct words words = {0};

    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            words.text[to++] = ',';
        words.text[to++] = digits[from];
    }
    return words;
}

struct words words_count(int64_t number, const char *one, const char *many)
{
    struct words words;

    snprintf(words.text, sizeof words.text, "%.31s %.31s", words_number(number).text,
             number == 1 ? one : many);
    return words;
}

struct words words_time(int64_t time, enum time_style style)
{
    struct words words = {0};
    struct tm parts;

    if (gmtime_r(&(time_t){time}, &parts))
        strftime(words.text, sizeof words.text,
                 style == TIME_DAY    ? "%d %b"
                 : style == TIME_HOUR ? "%d %b %H:00 UTC"
                 : style == TIME_FULL ? "%F %T UTC"
                                      : "%FT%TZ",
                 &parts);
    return words;
}

void layout_write_age(FILE *out, int64_t when)
{
    int64_t minutes = (time(NULL) - when) / 60, hours = minutes / 60, days = hours / 24;
    struct words span = days > 1    ? words_count(days, "day", "days")
                        : hours > 0 ? words_count(hours, "hour", "hours")
                                    : words_count(minutes, "minute", "minutes");

    markup(out, "<time datetime=\"%s\" title=\"%s\">%s %s</time>", words_time(when, TIME_ISO).text,
           words_time(when, TIME_FULL).text, minutes > 0 ? span.text : "just",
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

void layout_write_href(FILE *out, const struct selection *selection)
{
    markup(out, " href=\"?sort=%s&amp;offset=%ld&amp;limit=%ld&amp;q=",
           selection->by_last_seen ? "last_seen" : "count", (long)selection->offset,
           (long)selection->limit);
    for (const unsigned char *at = (const unsigned char *)selection->search; *at; at++)
        fprintf(out, isalnum(*at) ? "%c" : "%%%02X", *at);
    fputc('"', out);
}

static void write_step(FILE *out, struct selection selection, int64_t offset, const char *relation,
                       const char *label)
{
    selection.offset = offset;
    markup(out, "<a rel=\"%s\"", relation);
    layout_write_href(out, &selection);
    markup(out, ">%s</a>", label);
}

void layout_write_pager(FILE *out, const struct selection *selection, int64_t total)
{
    int64_t end = MIN(selection->offset + selection->limit, total);

    if (!selection->offset && end == total)
        return;
    markup(out, "<nav class=\"pager\">");
    if (selection->offset)
        write_step(out, *selection, MAX(MIN(selection->offset, total) - selection->limit, 0),
                   "prev", "Previous");
    if (selection->offset < total)
        markup(out, "<span class=\"faint\">%s to %s of %s</span>",
               words_number(selection->offset + 1).text, words_number(end).text,
               words_number(total).text);
    if (end < total)
        write_step(out, *selection, end, "next", "Next");
    markup(out, "</nav>\n");
}
